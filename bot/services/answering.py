"""Answers a question with places, each backed by a quote."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

from cachetools import TTLCache

from bot.services import quotes, verdicts
from bot.services.conditions import suits
from bot.services.directory import Directory, Place
from bot.services.indexing import PATIENCE_SECONDS
from bot.services.profiles import Profiles
from bot.services.quotes import Quote
from bot.services.ratings import Score
from bot.services.searching import Searcher
from bot.services.understanding import Understanding
from nlp.intent import Reading
from nlp.labels import subject
from retrieval.ranking import PlaceHit
from storage.tallies import Slice, TagCount, Tallies

PAGE = 3
TAGS_SHOWN = 3
POOR = 3.25  # stars; a place above this is never named as one to avoid
LOCATION_SECONDS = 30 * 60
NEAREST_OF = 9  # the best answers; being near does not make a poor one good


@dataclass(frozen=True)
class Suggestion:
    place: Place
    score: Score
    tags: list[TagCount]
    quote: Quote | None
    metres: float | None


@dataclass(frozen=True)
class Answer:
    asked: Understanding
    suggestions: list[Suggestion] = field(default_factory=list)
    verdict: verdicts.Verdict | None = None
    states_facts: bool = False  # about the one place named: its diet, or whether it is open
    page: int = 0
    has_more: bool = False
    undeclared_diet: str | None = None  # asked for, but no place in question declares it


class Answering:
    def __init__(self, searcher: Searcher, tallies: Tallies, profiles: Profiles) -> None:
        self._searcher, self._tallies, self._profiles = searcher, tallies, profiles
        # Where people are is never written down.
        self._whereabouts: TTLCache[int, tuple[float, float]] = TTLCache(10_000, LOCATION_SECONDS)
        self._whereabouts_lock = threading.Lock()

    def note_location(self, person_id: int, position: tuple[float, float] | None) -> None:
        with self._whereabouts_lock:
            self._whereabouts.pop(person_id, None)
            if position:
                self._whereabouts[person_id] = position

    def answer(
        self,
        text: str,
        person_id: int | None = None,
        page: int = 0,
        reading: Reading | None = None,
        size: int = PAGE,
        asked_at: float = math.inf,
    ) -> Answer:
        """Give `person_id` only in private: distances would tell a group where they are."""
        asked, directory = self._searcher.understand(text, reading, PATIENCE_SECONDS, asked_at)
        with self._whereabouts_lock:
            here = self._whereabouts.get(person_id or 0)
        in_question = directory.with_stalls([p.id for p in asked.named]) or directory.places
        for diet in asked.conditions.diets:
            if not any(suits(directory[place], diet) for place in in_question):
                return Answer(asked, undeclared_diet=diet)

        if self._is_about_one_place(asked, directory):
            place = asked.named[0]
            if asked.general and (asked.conditions.diets or asked.conditions.open_now):
                suggestion = self._suggest(place, asked, directory, None, here)
                return Answer(asked, [suggestion], states_facts=True)
            if verdict := verdicts.weigh(self._tallies, asked, directory):
                return Answer(asked, [self._suggest(place, asked, directory, None, here)], verdict)

        hits = self._by_rating(asked, directory) if asked.general else self._by_search(asked)
        hits = [hit for hit in hits if hit.id in directory.places]
        if here:
            near = len(hits) if asked.general and asked.conditions.nearby else NEAREST_OF
            hits[:near] = sorted(
                hits[:near], key=lambda h: _metres(directory[h.id], here, math.inf)
            )
        shown = hits[page * size : (page + 1) * size]
        suggestions = [
            self._suggest(directory[hit.id], asked, directory, self._quote(hit, asked), here)
            for hit in shown
        ]
        return Answer(asked, suggestions, page=page, has_more=len(hits) > (page + 1) * size)

    def _is_about_one_place(self, asked: Understanding, directory: Directory) -> bool:
        """ "Is the canteen clean?" is; "noodles at the canteen" asks which of its stalls."""
        if len(asked.named) != 1 or asked.query.unwanted:
            return False
        has_stalls = bool(directory.inside(asked.named[0].id))
        asks_which = (
            asked.query.wish.either < 0.5 or asked.topic == "food" or asked.conditions.diets
        )
        return not (has_stalls and asks_which)

    def _by_search(self, asked: Understanding) -> list[PlaceHit]:
        return self._searcher.rank(asked.query).answers()

    def _by_rating(self, asked: Understanding, directory: Directory) -> list[PlaceHit]:
        sign = -1 if asked.query.wish.is_for_complaints else 1
        conditional = bool(
            asked.conditions.diets or asked.conditions.open_now or asked.conditions.nearby
        )
        hits = []
        for place in directory.places if asked.query.places is None else asked.query.places:
            score = self._profiles.score([place])
            if (sign < 0 and score.shrunken >= POOR) or self._is_known_for(
                place, asked.query.unwanted
            ):
                continue
            if score.people or (conditional and sign > 0 and not directory.inside(place)):
                hits.append(PlaceHit(place, sign * score.shrunken, None))
        return sorted(hits, key=lambda hit: -hit.score)

    def _is_known_for(self, place_id: int, phrases: Sequence[str]) -> bool:
        profile = self._profiles.of.get(place_id)
        labels = [f"-{tag.label}-" for tag in profile.tags] if profile and phrases else []
        words = [f"-{'-'.join(phrase.split())}-" for phrase in phrases]
        return any(word in label and "-not-" not in label for word in words for label in labels)

    def _quote(self, hit: PlaceHit, asked: Understanding) -> Quote | None:
        """A place that answers by its category or rating is quoted on what it is known for."""
        if hit.quote:
            return Quote(hit.quote.text, hit.quote.review_id, hit.id)
        tally = self._tallies.now().within(Slice([hit.id])).feeling(asked.query.wish.sentiment)
        return quotes.best(self._tallies.examples(tally, limit=6))

    def _suggest(
        self,
        place: Place,
        asked: Understanding,
        directory: Directory,
        quote: Quote | None,
        here: tuple[float, float] | None,
    ) -> Suggestion:
        profile, words = self._profiles.of.get(place.id), subject(asked.query.focus).split()
        sentiment = asked.query.wish.sentiment

        def bearing(tag: TagCount) -> tuple[bool, bool, int]:
            return any(word in tag.label for word in words), tag.sentiment == sentiment, tag.people

        tags = sorted(profile.tags if profile else [], key=bearing, reverse=True)[:TAGS_SHOWN]
        score = self._profiles.score(directory.with_stalls([place.id]))
        metres = _metres(place, here, 0) if here and place.position else None
        return Suggestion(place, score, tags, quote, metres)


def _metres(place: Place, here: tuple[float, float], unknown: float) -> float:
    """A campus is small enough to be taken as flat."""
    if place.position is None:
        return unknown
    north, east = place.position[0] - here[0], place.position[1] - here[1]
    return 111_200 * math.hypot(north, east * math.cos(math.radians(here[0])))
