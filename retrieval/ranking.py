"""Orders a question's candidate reviews, and the places."""

from typing import NamedTuple

import numpy as np

from retrieval import evidence, features
from retrieval.catalogue import Catalogue
from retrieval.evidence import Quote
from retrieval.pool import Pool
from retrieval.query import Query, Wish
from retrieval.ranknet import Scorer
from retrieval.records import Floats

# No judged data has dates, so recency is a prior: the most that age takes off a score.
STALENESS, HALF_LIFE_DAYS = 0.7, 180


class ReviewHit(NamedTuple):
    id: int
    place_id: int
    score: float


class PlaceHit(NamedTuple):
    id: int
    score: float
    quote: Quote | None  # the sentence that best answers, if any does


class Ranking:
    def __init__(self, query: Query, pool: Pool | None, catalogue: Catalogue, net: Scorer) -> None:
        self.query, self.pool, self.catalogue, self._net = query, pool, catalogue, net
        self.sentence_features: features.Columns = {}
        self._sentence_scores: Floats = np.zeros(0, np.float32)
        self._scores: Floats = np.zeros(0, np.float32)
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
        return self._ordered(self.place_features(), {}) if self.catalogue.listings else []

    def answers(self) -> list[PlaceHit]:
        """Return only the places that a review, or what they sell, puts forward."""
        if not self.catalogue.listings:
            return []
        columns, wish, found = self.place_features(), self.query.wish, evidence.Evidence({}, set())
        if self.pool is not None:
            found = evidence.weigh(self.pool, self.sentence_features, self._sentence_scores, wish)
        selling = self.catalogue.ids[evidence.sells_it(columns) & (wish.complaints < 0.5)].tolist()
        answering = {*found.quotes, *selling} - found.outvoted or set(found.quotes)
        if not answering and self.query.is_bare and self.pool is not None:
            either = Wish(praise=0, complaints=0, either=1)
            found = evidence.weigh(self.pool, self.sentence_features, self._sentence_scores, either)
            answering = set(found.quotes)
        return self._ordered(columns, found.quotes, answering)

    def _ordered(
        self, columns: features.Columns, quotes: dict[int, Quote], only: set[int] | None = None
    ) -> list[PlaceHit]:
        scores = self._net.places(features.matrix(columns)).tolist()
        row_of, allowed = self.catalogue.row_of, self.query.places
        hits = (
            PlaceHit(place, scores[row_of[place]], quotes.get(place))
            for place in (row_of if only is None else only)
            if place in row_of and (allowed is None or place in allowed)
        )
        return sorted(hits, key=lambda hit: -hit.score)
