"""Trains the sentence RankNet, and then the place RankNet on what the first one says."""

import random
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, softplus
from tqdm import trange

from retrieval import features
from retrieval.case import Case
from retrieval.records import DIMENSIONS, Floats
from retrieval.training.networks import PlaceNet, SentenceNet

BATCH = 12  # questions
ONWARD_SHARE = 0.1  # of the rate, when starting from a trained ranker

# Training blanks these groups at random. Keyword search can be down, and the tagger is surer
# on its own training sentences than it will be on a campus's.
_UNRELIABLE = {("bm25",): 0.1, ("is_target", "agrees", "opposes", "topic_", "any_"): 0.2}


class _Schedule(NamedTuple):
    steps: int
    rate: float
    pointwise: float  # pairs fix only the order; this makes a score a chance, to add up by place


_SENTENCES, _PLACES = _Schedule(1500, 1e-2, 0.5), _Schedule(160, 2e-2, 0)


class _Item(NamedTuple):
    inputs: tuple[Tensor, ...]
    owner: Tensor  # which graded thing each row of the inputs belongs to
    grades: Tensor
    source: str


class _Unexported:
    """Lets `Ranking` compute place features from a sentence network that is still in torch."""

    def __init__(self, net: SentenceNet) -> None:
        self._net = net

    def sentences(self, features: Floats, vectors: Floats, question: Floats) -> Floats:
        with torch.no_grad():
            scores: Floats = self._net(*map(torch.tensor, (features, vectors, question))).numpy()
        return scores

    def places(self, features: Floats) -> Floats:
        raise NotImplementedError


def train(cases: Sequence[Case], folder: Path, start: Path | None, seed: int) -> None:
    """`cases` must include one with candidates. `start` is a ranker to carry on from."""
    torch.manual_seed(seed)
    draw, pace = random.Random(seed), ONWARD_SHARE if start else 1
    folder.mkdir(parents=True, exist_ok=True)
    sample = next(case for case in cases if case.pool)
    assert sample.pool
    names = list(features.of_sentences(sample.query, sample.pool))

    sentences = SentenceNet(len(names))
    _restore(sentences, start and start / "sentences.onnx")
    items = [_sentence_item(case) for case in cases if case.pool and case.reviews]
    _fit(sentences, items, _SENTENCES, pace, draw, lambda x: _with_gaps(x, names))
    example = torch.zeros(2, len(names)), torch.zeros(2, DIMENSIONS), torch.zeros(DIMENSIONS)
    _export(sentences, folder / "sentences.onnx", example)

    scorer = _Unexported(sentences)
    width = len(sample.ranked(scorer).place_features())
    places = PlaceNet(width)
    _restore(places, start and start / "places.onnx")
    items = [_place_item(case, scorer) for case in cases if case.places]
    _fit(places, items, _PLACES, pace, draw, lambda x: x)
    _export(places, folder / "places.onnx", (torch.zeros(2, width),))


def pairwise_loss(scores: Tensor, grades: Tensor) -> Tensor:
    """RankNet's: the cross-entropy that the better of each pair is scored the higher.

    Each grade weighs the same as the worse of a pair, or the many irrelevant would be all.
    """
    better = grades[:, None] > grades[None, :]
    weights = better / (better.sum(0) * (grades[:, None] == grades).sum(0)).clamp(min=1)
    return (softplus(scores[None, :] - scores[:, None]) * weights).sum() / weights.sum()


def _sentence_item(case: Case) -> _Item:
    assert case.pool
    matrix = features.matrix(features.of_sentences(case.query, case.pool))
    owner = np.arange(len(case.pool.ids)).repeat(case.pool.lengths)
    inputs = tuple(map(torch.tensor, (matrix, case.pool.vectors, case.query.vector)))
    return _Item(inputs, torch.tensor(owner), _grades(case.pool.ids, case.reviews), case.source)


def _place_item(case: Case, scorer: _Unexported) -> _Item:
    matrix = torch.tensor(features.matrix(case.ranked(scorer).place_features()))
    grades = _grades(case.catalogue.ids.tolist(), case.places)
    return _Item((matrix,), torch.arange(len(matrix)), grades, case.source)


def _grades(ids: Sequence[int], grades: Mapping[int, float]) -> Tensor:
    return torch.tensor([float(grades.get(item, 0)) for item in ids])


def _fit(
    net: nn.Module,
    items: list[_Item],
    plan: _Schedule,
    pace: float,
    draw: random.Random,
    disturb: Callable[[Tensor], Tensor],
) -> None:
    items = [item for item in items if len(item.grades.unique()) > 1]
    steps = min(plan.steps, 4 * len(items))
    sizes = Counter(item.source for item in items)
    weights = [1 / sizes[item.source] for item in items]  # each source has an equal say
    optimizer = torch.optim.AdamW(net.parameters(), pace * plan.rate, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    net.train()
    for _ in trange(steps, desc="Training RankNet", delay=2):
        loss = torch.zeros(())
        for (matrix, *rest), owner, grades, _source in draw.choices(items, weights, k=BATCH):
            # A review scores what its best sentence does.
            rows = net(disturb(matrix), *rest)
            scores = torch.zeros_like(grades).scatter_reduce(
                0, owner, rows, "amax", include_self=False
            )
            chances = binary_cross_entropy_with_logits(scores, (grades > 0).float())
            loss = loss + pairwise_loss(scores, grades) + plan.pointwise * chances
        optimizer.zero_grad()
        (loss / BATCH).backward()
        optimizer.step()
        schedule.step()
    net.eval()


def _with_gaps(matrix: Tensor, names: Sequence[str]) -> Tensor:
    for prefixes, chance in _UNRELIABLE.items():
        rows = 1 if prefixes == ("bm25",) else len(matrix)  # an index fails for a whole question
        columns = torch.tensor([name.startswith(prefixes) for name in names])
        matrix = matrix.masked_fill((torch.rand(rows, 1) < chance) & columns, 0)
    return matrix


def _restore(net: nn.Module, file: Path | None) -> None:
    if file:
        stored = onnx.load(file).graph.initializer
        net.load_state_dict({t.name: torch.tensor(onnx.numpy_helper.to_array(t)) for t in stored})


def _export(net: nn.Module, file: Path, example: tuple[Tensor, ...]) -> None:
    names = ["features", "vectors", "question"][: len(example)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            net,
            example,
            file,
            input_names=names,
            output_names=["scores"],
            dynamic_axes={name: {0: "rows"} for name in [*names[:2], "scores"]},
            do_constant_folding=False,  # it would rename the weights, which `_restore` needs
            dynamo=False,
        )
