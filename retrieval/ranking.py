"""Orders a question's candidates, and says which of them really answer it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrieval import features
from retrieval.catalogue import Catalogue
from retrieval.pool import Pool
from retrieval.query import Query
from retrieval.ranknet import Scorer
from retrieval.records import Span

Marks = NDArray[np.bool_]

# No judged data has dates, so recency is a prior: the most that age takes off a score.
STALENESS, HALF_LIFE_DAYS = 0.7, 180

# RankNet orders candidates even when all are useless. These say what counts as an answer.
CLOSE_SENTENCE = 0.5
CLOSE_WITH_A_WORD = 0.4
CLOSE_CATEGORY = 0.6


class ReviewHit(NamedTuple):
    id: int
    place_id: int
    score: float


class Quote(NamedTuple):
    review_id: int
    span: Span


class PlaceHit(NamedTuple):
    id: int
    score: float
    quote: Quote | None  # the sentence that best answers, if any does


class Ranking:
    def __init__(self, query: Query, pool: Pool | None, catalogue: Catalogue, net: Scorer) -> None:
        self.query, self.pool, self.catalogue, self._net = query, pool, catalogue, net
        self.sentence_features: features.Columns = {}
        self._sentence_scores = self._scores = np.zeros(0, np.float32)
        if pool is not None:
            self.sentence_features = features.of_sentences(query, pool)
            matrix = features.matrix(self.sentence_features)
            faded = 1 - 0.5 ** (np.nan_to_num(pool.age_days, nan=0).clip(0) / HALF_LIFE_DAYS)
            penalty = pool.for_sentences(STALENESS * faded.astype(np.float32))
            self._sentence_scores = net.sentences(matrix, pool.vectors, query.vector) - penalty
            self._scores = pool.best_of_review(self._sentence_scores)

    def reviews(self) -> list[ReviewHit]:
        if self.pool is None:
            return []
        hits = map(ReviewHit, self.pool.ids, self.pool.places, self._scores.tolist())
        return sorted(hits, key=lambda hit: -hit.score)

    def place_features(self) -> features.Columns:
        return features.of_places(
            self.query, self.catalogue, self.pool, self.sentence_features, self._scores
        )

    def places(self) -> list[PlaceHit]:
        """Return every place that the query allows, however weak its match."""
        return self._place_hits(answers_only=False)

    def answers(self) -> list[PlaceHit]:
        return self._place_hits(answers_only=True)

    def _place_hits(self, *, answers_only: bool) -> list[PlaceHit]:
        if not self.catalogue.listings:
            return []
        columns, quotes, allowed = self.place_features(), self._quotes(), self.query.places
        scores = self._net.places(features.matrix(columns))
        rows = np.argsort(-scores, kind="stable")
        if answers_only:
            answering = self._category_answers(columns) | np.isin(self.catalogue.ids, list(quotes))
            rows = rows[answering[rows]]
        ranked = zip(self.catalogue.ids[rows].tolist(), scores[rows].tolist(), strict=True)
        return [PlaceHit(i, s, quotes.get(i)) for i, s in ranked if allowed is None or i in allowed]

    def _category_answers(self, columns: features.Columns) -> Marks:
        """Selling a thing answers "where can I get it", unless those who tried it say not to."""
        sells = (columns["category_coverage"] == 1) | (columns["category_cosine"] > CLOSE_CATEGORY)
        wanted = (columns["dissent"] <= columns["support"]) & (self.query.wish.complaints < 0.5)
        marks: Marks = sells & wanted
        return marks

    def _quotes(self) -> dict[int, Quote]:
        if self.pool is None:
            return {}
        rows = np.flatnonzero(_answers(self.sentence_features))
        rows = rows[np.argsort(self._sentence_scores[rows])]  # so that a place's best comes last
        reviews = (np.searchsorted(self.pool.firsts, rows, side="right") - 1).tolist()
        return {
            self.pool.places[review]: Quote(self.pool.ids[review], (start, end))
            for review, (start, end) in zip(
                reviews, self.pool.sentences["span"][rows].tolist(), strict=True
            )
        }


def _answers(sentence: features.Columns) -> Marks:
    """Mark sentences that are about the thing asked, and do not take the other side."""
    closeness = np.maximum(sentence["cosine"], sentence["focus_cosine"])
    about_it = (
        (sentence["all_words"] == 1)
        | (closeness > CLOSE_SENTENCE)
        | ((sentence["coverage"] >= 0.5) & (closeness > CLOSE_WITH_A_WORD))
    )
    on_it = sentence["agrees"] - sentence["opposes"]
    on_anything = sentence["any_agrees"] - sentence["any_opposes"] + sentence["stars_agree"]
    side = np.where(np.abs(on_it) > 0.2, on_it, on_anything)
    wanted_side = np.where(sentence["wants_complaints"] > 0.5, side > 0.2, side > -0.3)
    marks: Marks = about_it & wanted_side
    return marks
