"""What search knows about each place: its categories, its rating and what is said of it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retrieval.records import DIMENSIONS, TOPICS, Floats, term_hashes

K1, B = 1.2, 0.75  # BM25's usual constants


@dataclass(frozen=True)
class Listing:
    place_id: int
    categories: Sequence[str]
    category_vectors: Sequence[Floats]
    category_terms: Sequence[int]  # `term_hashes` of the categories and of the place's name
    centroid: Floats
    standings: Sequence[float]  # on each topic, from -1 if all complain to 1 if all praise
    rating: float
    reviews: int


class Catalogue:
    """Listings as columns. There are few enough that every question scores them all."""

    def __init__(self, listings: Sequence[Listing]) -> None:
        self.listings = listings
        self.ids = np.array([listing.place_id for listing in listings], np.int64)
        self.row_of = {listing.place_id: row for row, listing in enumerate(listings)}
        self.ratings = np.array([listing.rating for listing in listings], np.float32)
        self.reviews = np.array([listing.reviews for listing in listings], np.float32)
        standings = [listing.standings for listing in listings]
        self.standings = np.array(standings, np.float32).reshape(-1, TOPICS)
        # All places talk of food, so a place's character is how its talk differs from the rest.
        centroids = _matrix([listing.centroid for listing in listings])
        usual = centroids.sum(0) / max(len(listings), 1)
        differences = centroids - usual
        self.typicality = differences @ usual
        self.characters = differences / np.linalg.norm(differences, axis=1, keepdims=True).clip(
            1e-6
        )

        vectors: dict[str, Floats] = {}
        self._rows_with: dict[int, list[int]] = defaultdict(list)
        for row, listing in enumerate(listings):
            vectors.update(zip(listing.categories, listing.category_vectors, strict=True))
            for term in set(listing.category_terms):
                self._rows_with[term].append(row)
        self._vectors = _matrix(list(vectors.values()))
        number = {category: at for at, category in enumerate(vectors)}
        pairs = [(row, number[c]) for row, each in enumerate(listings) for c in each.categories]
        self._rows, self._categories = np.array(pairs, np.int64).reshape(-1, 2).T
        lengths = np.array([len(listing.category_terms) for listing in listings], np.float32)
        self._damping = 1 + K1 * (1 - B + B * lengths * len(lengths) / max(lengths.sum(), 1))

    def word_match(self, text: str) -> tuple[Floats, Floats]:
        """Return each place's BM25 on categories, and the share of the text's terms they hold."""
        terms = set(term_hashes(text))
        weights, held = np.zeros((2, len(self.ids)), np.float32)
        for rows in filter(None, map(self._rows_with.get, terms)):
            weights[rows] += math.log(1 + (len(self.ids) - len(rows) + 0.5) / (len(rows) + 0.5))
            held[rows] += 1
        return weights / self._damping, held / len(terms)

    def likeness(self, weights: Floats) -> Floats:
        """Return how like the other places each is, the others weighted so."""
        likeness: Floats = self.characters @ (weights @ self.characters) - weights
        likeness /= weights.sum()
        return likeness

    def meaning_match(self, vector: Floats) -> tuple[Floats, Floats]:
        """Return the cosine of each place's nearest category, and the mean over its categories."""
        nearest, cosines = (
            np.zeros(len(self.ids), np.float32),
            (self._vectors @ vector)[self._categories],
        )
        np.maximum.at(nearest, self._rows, cosines)
        counts = np.bincount(self._rows, minlength=len(self.ids)).clip(1)
        return nearest, np.bincount(self._rows, cosines, len(self.ids)) / counts


def _matrix(vectors: Sequence[Floats]) -> Floats:
    return np.array(vectors, np.float32).reshape(-1, DIMENSIONS)
