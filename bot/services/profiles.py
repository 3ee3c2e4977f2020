"""Each place's standing, kept in memory so that answers and lists count nothing again."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from bot.services.directory import Directory
from bot.services.models import Models
from bot.services.ratings import Score
from nlp.embedder import Embedder
from retrieval.catalogue import Catalogue, Listing
from retrieval.index import IndexUnavailable
from retrieval.records import DIMENSIONS, Floats, term_hashes
from retrieval.vectors import VectorIndex
from storage import tallies
from storage.database import Database

TAGS_KEPT = 6  # of each sentiment
DERIVED_CATEGORIES = 6
NOT_A_DISH = frozenset(
    "food meal dish place stall restaurant taste flavor flavour quality lunch dinner menu option "
    "choice selection variety everything item stuff spot experience ingredient texture".split()
)
_NO_DIRECTION: Floats = np.zeros(DIMENSIONS, np.float32)


class TagCount(NamedTuple):
    label: str
    sentiment: str
    topic: str
    people: int
    tag_id: int  # of one such tag, for buttons, which have no room for the label


@dataclass(frozen=True)
class Profile:
    score: Score
    tags: list[TagCount]  # commonest first
    dish_words: frozenset[str]
    listing: Listing


class Profiles:
    def __init__(self, database: Database, models: Models) -> None:
        self._database, self._models = database, models
        self._embed = lru_cache(maxsize=8192)(Embedder.embed)
        self.of: dict[int, Profile] = {}
        self.catalogue = Catalogue([])
        self.dish_words: frozenset[str] = frozenset()
        self.has_centroids = True  # False once a place was counted without the vector index

    def score(self, place_ids: Iterable[int]) -> Score:
        profiles = filter(None, map(self.of.get, place_ids))
        return sum((profile.score for profile in profiles), Score())

    def refresh(
        self, directory: Directory, changed: Collection[int] | None, vectors: VectorIndex | None
    ) -> None:
        """Count the `changed` places again, or all of them."""
        part = tallies.Slice(changed)
        with self._database.read() as session:
            votes, labels = tallies.votes(session, part), defaultdict(list)
            for row in tallies.labels(session, part):
                labels[row.place_id].append(row)
        profiles = {}
        for place in directory.places.values():
            if changed is not None and place.id not in changed and place.id in self.of:
                profiles[place.id] = self.of[place.id]
                continue
            score, rows = Score(*votes.get(place.id, ())), labels[place.id]
            categories = place.categories or _praised_dishes(rows)
            known_before = self.of.get(place.id)
            centroid = known_before.listing.centroid if known_before else _NO_DIRECTION
            try:
                centroid = vectors.centroid(place.id) if vectors else centroid
            except IndexUnavailable:
                vectors = None  # or each place would wait for it in turn
            listing = Listing(
                place_id=place.id,
                categories=categories,
                category_vectors=[self._embed(self._models.embedder, c) for c in categories],
                category_terms=term_hashes(" ".join([*categories, place.name])),
                centroid=centroid,
                rating=score.shrunken,
                reviews=score.reviews,
            )
            dishes = [*categories, *(row.subject for row in rows)]
            words = frozenset(" ".join(dishes).lower().split())
            profiles[place.id] = Profile(score, _commonest(rows), words, listing)
        self.of = profiles
        self.has_centroids = vectors is not None and (changed is None or self.has_centroids)
        listings = [profile.listing for profile in profiles.values()]
        self.catalogue = Catalogue([each for each in listings if each.reviews or each.categories])
        known = frozenset() if changed is None else self.dish_words
        self.dish_words = known.union(*(profiles[p].dish_words for p in labels if p in profiles))


def _praised_dishes(labels: Iterable[Any]) -> tuple[str, ...]:
    praise: Counter[str] = Counter()
    for row in labels:
        if row.topic == "food" and row.sentiment == "positive" and row.subject not in NOT_A_DISH:
            praise[row.subject] += row.people
    return tuple(dish for dish, _ in praise.most_common(DERIVED_CATEGORIES))


def _commonest(labels: Iterable[Any]) -> list[TagCount]:
    kept: dict[str, TagCount] = {}
    room = Counter(dict.fromkeys(("positive", "neutral", "negative"), TAGS_KEPT))
    for row in labels:
        if room[row.sentiment] and row.label not in kept:
            room[row.sentiment] -= 1
            kept[row.label] = TagCount(row.label, row.sentiment, row.topic, row.people, row.tag_id)
    return list(kept.values())
