"""Gathers a question's candidates from both indexes."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from retrieval.index import IndexUnavailable
from retrieval.keyword import KeywordIndex
from retrieval.pool import Candidate, Pool
from retrieval.query import Query
from retrieval.vectors import VectorIndex

DEPTH = 60  # reviews by keyword, and sentences by meaning


def gather(
    query: Query,
    keywords: KeywordIndex | None,
    vectors: VectorIndex | None,
    load: Callable[[Collection[int]], Sequence[Candidate]],
    depth: int = DEPTH,
) -> Pool | None:
    """`load` has the last word, so an index that lags never brings back a deleted review.

    Either index will do alone, but an outage never passes for having found nothing.
    """
    bm25: dict[int, float] = {}
    if keywords is not None:
        with suppress(IndexUnavailable):  # whoever keeps the index up to date reports it
            bm25 = keywords.search(query.keywords, depth, query.places)
    near: list[int] | None = None
    if vectors is not None:
        with suppress(IndexUnavailable):
            near = vectors.search(query, depth)
    if near is None and not bm25:
        raise IndexUnavailable("The vector index is down, and no keyword was found")
    reviews = load({*bm25, *(near or ())})
    if query.places is not None:
        reviews = [review for review in reviews if review[1] in query.places]
    for phrase in query.unwanted:
        if reviews:
            mentions = Pool(reviews, bm25).mentions(phrase)
            reviews = [r for r, mentioned in zip(reviews, mentions, strict=True) if not mentioned]
    return Pool(reviews, bm25) if reviews else None
