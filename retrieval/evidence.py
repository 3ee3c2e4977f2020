"""Says which candidates really answer a question. RankNet orders them even when none does."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrieval.features import Columns
from retrieval.pool import Pool
from retrieval.query import Wish
from retrieval.records import Floats

Marks = NDArray[np.bool_]

# Cosines, checked against benchmarks/data/sample-queries.jsonl.
CLOSE = 0.5
CLOSE_WITH_A_WORD = 0.4
CLOSE_BESIDE_EXACT = 0.62  # where some reviews have the very words, others must be this near
CLOSE_CATEGORY, SAME_CATEGORY = 0.6, 0.85
LEANING = 0.25


class Quote(NamedTuple):
    review_id: int
    text: str


class Evidence(NamedTuple):
    """By place id."""

    quotes: dict[int, Quote]  # the best sentence that is on the subject and not on the other side
    outvoted: set[int]  # more people there take the other side


def weigh(pool: Pool, sentence: Columns, scores: Floats, wish: Wish) -> Evidence:
    on_it = sentence["agrees"] - sentence["opposes"]
    on_anything = sentence["any_agrees"] - sentence["any_opposes"] + sentence["stars_agree"]
    sides = np.where(np.abs(on_it) > LEANING, on_it, on_anything)
    # That a thing is on sale answers a wish for it; only a complaint answers a wish for those.
    least = LEANING if wish.is_for_complaints else -LEANING if wish.praise > 0.5 else -np.inf

    rows = np.flatnonzero(_on_the_subject(sentence))
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    reviews = (np.searchsorted(pool.firsts, rows, side="right") - 1).tolist()
    quotes: dict[int, Quote] = {}
    leans: dict[tuple[int, int], float] = {}
    for review, side, (start, end) in zip(
        reviews, sides[rows].tolist(), pool.sentences["span"][rows].tolist(), strict=True
    ):
        voice = pool.places[review], pool.people[review]
        leans[voice] = leans.get(voice, 0) + side
        if side > least and voice[0] not in quotes:
            quotes[voice[0]] = Quote(pool.ids[review], pool.texts[review][start:end])
    margins = Counter[int]()
    for (place, _), lean in leans.items():
        margins[place] += (lean > LEANING) - (lean < -LEANING)
    return Evidence(
        quotes, {p for p, margin in margins.items() if margin < 0 and wish.either < 0.5}
    )


def sells_it(place: Columns) -> Marks:
    """Where some places list the very thing, those that list only something like it do not."""
    cosine = place["category_cosine"]
    if (cosine > SAME_CATEGORY).any():
        return cosine > SAME_CATEGORY
    marks: Marks = (place["category_coverage"] == 1) | (cosine > CLOSE_CATEGORY)
    return marks


def _on_the_subject(sentence: Columns) -> Marks:
    closeness = np.maximum(sentence["cosine"], sentence["focus_cosine"])
    # Where some sentences say "chicken rice", "rice and a chicken wing" is not about it.
    exact = sentence["word_order"] == 1
    exact = exact if exact.sum() > 1 else sentence["all_words"] == 1
    loosely = np.where(sentence["coverage"] >= 0.5, CLOSE_WITH_A_WORD, CLOSE)
    marks: Marks = exact | (closeness > (CLOSE_BESIDE_EXACT if exact.any() else loosely))
    return marks
