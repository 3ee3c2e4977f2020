"""A question's candidate reviews, as columns with one row a sentence."""

import time
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from retrieval.records import SENTENCE, TERM, VECTOR_SCALE, Floats, term_hashes, unpack


class Candidate(NamedTuple):
    id: int
    place_id: int
    person: int
    text: str
    stars: float
    written_at: datetime | None
    sentences: bytes
    terms: bytes


class Match:
    """How some words appear in each sentence. Grids have a row a sentence and a column a word."""

    def __init__(self, pool: "Pool", hashes: Sequence[int]) -> None:
        self._hashes = np.array(list(dict.fromkeys(hashes)), np.uint32)
        self._shape = len(pool.sentences), max(len(self._hashes), 1)
        self._at, self._columns = np.nonzero(pool.hashes[:, None] == self._hashes)
        self._rows, self._terms = pool.sentence_of_term[self._at], pool.terms[self._at]

    def coverage(self) -> Floats:
        """Return the share of the words that each sentence has."""
        share: Floats = self._grid(1).mean(1)
        return share

    def grid(self, field: str) -> Floats:
        return self._grid(self._terms[field].astype(np.float32))

    def as_written(self, forms: Sequence[int]) -> Floats:
        """Return the share of the words that each sentence has in one of these very forms."""
        same = (self._terms["form"][:, None] == np.array(forms, np.uint32)).any(1)
        share: Floats = self._grid(same.astype(np.float32)).mean(1)
        return share

    def in_order(self) -> Floats:
        """Return the share of the words that directly follow the word they follow here."""
        follows = np.zeros(len(self._at), np.float32)
        follows[1:] = (np.diff(self._at) == 1) & (np.diff(self._columns) == 1)
        share: Floats = self._grid(np.maximum(follows, self._columns == 0)).mean(1)
        return share

    def _grid(self, values: Floats | float) -> Floats:
        grid = np.zeros(self._shape, np.float32)
        np.maximum.at(grid, (self._rows, self._columns), values)
        return grid


class Pool:
    def __init__(self, reviews: Sequence[Candidate], bm25: Mapping[int, float]) -> None:
        """`reviews` must not be empty."""
        self.ids, self.places, self.people, self.texts, stars, dates, sentences, terms = zip(
            *reviews, strict=True
        )
        self.stars = np.array(stars, np.float32)
        self.bm25 = np.array([bm25.get(id_, 0) for id_ in self.ids], np.float32)
        now = time.time()
        self.age_days = np.array([(now - d.timestamp()) / 86400 if d else np.nan for d in dates])

        self.sentences, self.lengths = unpack(sentences, SENTENCE)
        self.firsts = self.lengths.cumsum() - self.lengths  # each review's first sentence
        self.vectors: Floats = self.sentences["vector"].astype(np.float32)
        self.vectors *= np.float32(1 / VECTOR_SCALE)
        self.terms, _ = unpack(terms, TERM)
        self.hashes = np.ascontiguousarray(self.terms["hash"])
        self.sentence_of_term = np.arange(len(self.sentences)).repeat(self.sentences["terms"])

    def for_sentences(self, of_reviews: Floats) -> Floats:
        return of_reviews.repeat(self.lengths, axis=0)

    def best_of_review(self, of_sentences: Floats) -> Floats:
        best: Floats = np.maximum.reduceat(of_sentences, self.firsts)
        return best

    def mentions(self, phrase: str) -> Floats:
        """Return 1 for each review that has the phrase, other than as in "no pork"."""
        match = Match(self, term_hashes(phrase))
        present = (match.in_order() == 1) & (match.grid("negated")[:, 0] == 0)
        return self.best_of_review(present.astype(np.float32))
