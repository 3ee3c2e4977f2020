"""Measures of a ranking, as the first paper reports them."""

from collections.abc import Collection, Hashable, Sequence

DEPTHS = {"map@1": 1, "map@3": 3, "map@5": 5, "map": 50}


def measure(ranking: Sequence[Hashable], relevant: Collection[Hashable]) -> dict[str, float]:
    """Average precision at k divides by the most hits that k results could hold."""
    ranks = [rank for rank, item in enumerate(ranking[: DEPTHS["map"]], 1) if item in relevant]
    precisions = {
        name: sum(hits / rank for hits, rank in enumerate(ranks, 1) if rank <= depth)
        / min(depth, len(relevant))
        for name, depth in DEPTHS.items()
    }
    return {**precisions, "mrr": 1 / ranks[0] if ranks else 0}
