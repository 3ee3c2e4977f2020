"""Each place's standing, kept in memory so that answers and lists count nothing again."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bot.services.directory import Directory, Place
from bot.services.models import Models
from bot.services.ratings import Score, lead
from nlp.embedder import Embedder
from nlp.labels import subject
from nlp.tags import TOPICS
from retrieval.catalogue import Catalogue, Listing
from retrieval.index import IndexUnavailable
from retrieval.records import DIMENSIONS, Floats, term_hashes
from retrieval.vectors import VectorIndex
from storage.tallies import Sides, Slice, TagCount, Tallies, Tally

TAGS_KEPT = 6  # of each sentiment
DERIVED_CATEGORIES = 6
NOT_A_DISH = frozenset(
    "food meal dish place stall restaurant taste flavor flavour quality lunch dinner menu option "
    "choice selection variety everything item stuff spot experience ingredient texture meat "
    "special breakfast brunch".split()
)
_NO_DIRECTION: Floats = np.zeros(DIMENSIONS, np.float32)


@dataclass(frozen=True)
class Profile:
    place: Place
    score: Score
    tags: list[TagCount]  # commonest first
    listing: Listing


class Profiles:
    def __init__(self, tallies: Tallies, models: Models) -> None:
        self._tallies, self._models = tallies, models
        self._embed = lru_cache(maxsize=8192)(Embedder.embed)
        self.of: dict[int, Profile] = {}
        self.catalogue = Catalogue([])
        self.has_centroids = True  # False once a place was counted without the vector index

    def score(self, place_ids: Iterable[int]) -> Score:
        profiles = filter(None, map(self.of.get, place_ids))
        return sum((profile.score for profile in profiles), Score())

    def refresh(
        self, directory: Directory, changed: Collection[int] | None, vectors: VectorIndex | None
    ) -> None:
        """Count again the places whose reviews `changed` or that were edited; for None, all."""
        if changed is not None:
            same = {profile.place for profile in self.of.values()}
            changed = {*changed, *(p.id for p in directory.places.values() if p not in same)}
        tally = self._tallies.now().within(Slice(changed))
        votes = tally.votes()
        profiles = {}
        for place in directory.places.values():
            if changed is not None and place.id not in changed:
                profiles[place.id] = self.of[place.id]
                continue
            score, here = Score(*votes.get(place.id, ())), tally.within(Slice([place.id]))
            categories = place.categories or _praised_dishes(here)
            topics = here.sides_by_topic()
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
                standings=[lead(topics.get(topic, Sides())) for topic in TOPICS],
                rating=score.shrunken,
                reviews=score.reviews,
            )
            profiles[place.id] = Profile(place, score, here.labels(TAGS_KEPT), listing)
        self.of = profiles
        self.has_centroids = vectors is not None and (changed is None or self.has_centroids)
        listings = [profile.listing for profile in profiles.values()]
        self.catalogue = Catalogue([each for each in listings if each.reviews or each.categories])

    def dishes(self, initial: str) -> list[str]:
        """Return the words of categories and of tags' targets that begin with this letter."""
        categories = (c.lower() for each in self.catalogue.listings for c in each.categories)
        phrases = " ".join([*categories, *self._tallies.now().columns.subjects.values_by_number])
        return sorted(set(re.findall(rf"\b{initial}[a-z]+", phrases)))

    def selling(self, dish: str) -> set[int]:
        """Return the places that list this dish, or whose reviews judge it."""
        listed = {
            each.place_id
            for each in self.catalogue.listings
            if dish in map(str.lower, each.categories)
        }
        return listed.union(self._tallies.now().about(subject(dish), kinds=False).sides_by_place())


def _praised_dishes(tally: Tally) -> tuple[str, ...]:
    praised, _ = tally.on("food").not_about(NOT_A_DISH).leaders(DERIVED_CATEGORIES)
    return tuple(dish for _, dish, _ in praised)
