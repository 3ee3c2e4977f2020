"""Sums up a stall, a canteen or the campus. Every claim is a count or a quote."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement
from sqlalchemy.orm import Session

from bot.services import quotes
from bot.services.directory import Directory, DirectoryCache, Place
from bot.services.profiles import NOT_A_DISH
from bot.services.quotes import Quote
from bot.services.ratings import LEAST_TO_COMPARE, Score
from nlp.tags import TOPICS
from storage import tallies
from storage.database import Database
from storage.schema import Review, Tag, now
from storage.tallies import Sides, Slice, days_ago

DEFAULT_DAYS = 7
FEW_REVIEWS = 20
LISTED = 2  # dishes on each side, and stalls at each end
STRICT = 2.5  # standard errors; with many stalls or topics, two would often be passed by chance


class Remark(NamedTuple):
    """What people say about a topic, or about a dish at one place."""

    about: str
    sides: Sides
    quote: Quote | None
    place: Place | None = None
    tag_id: int = 0


class Rated(NamedTuple):
    place: Place
    score: Score
    change: float = 0


class Surge(NamedTuple):
    """More people complain of a topic than did in the period before."""

    topic: str
    people: int
    people_before: int


@dataclass(frozen=True)
class Summary:
    scope: Sequence[Place]  # none for the whole campus
    part: Slice
    score: Score
    before: Score | None  # none for all time
    topics: list[Remark]
    praised: list[Remark]
    criticised: list[Remark]
    reviewed: list[Rated]  # best first
    new: list[Place]
    surges: list[Surge]

    @property
    def change(self) -> float:
        return self.score.change_from(self.before) if self.before else 0

    @property
    def best(self) -> list[Rated]:
        return [rated for rated in self._comparable() if rated.score.mean >= 3.5][:LISTED]

    @property
    def worst(self) -> list[Rated]:
        return [rated for rated in self._comparable()[::-1] if rated.score.mean < 3.5][:LISTED]

    @property
    def movers(self) -> list[Rated]:
        moved = [rated for rated in self.reviewed if rated.change and len(self.reviewed) > 1]
        return sorted(moved, key=lambda rated: -abs(rated.change))[:3]

    def _comparable(self) -> list[Rated]:
        return [r for r in self.reviewed if r.score.people > 1 and len(self.reviewed) > 1]


class Summarising:
    def __init__(self, database: Database, directory: DirectoryCache) -> None:
        self._database, self._directory = database, directory

    def requested(self, words: str) -> tuple[Place | None, int]:
        """Read "[Place] [7d|30d|all]"."""
        directory, (name, _, last) = self._directory.current(), words.strip().rpartition(" ")
        found = re.fullmatch(r"([1-9]\d{0,3})d|all", last.lower())
        if not found or directory.names.exactly(words):  # a place may be called Free For All
            name, found = words.strip(), None
        return directory.find(name) if name else None, int(found[1] or 0) if found else DEFAULT_DAYS

    def last_days(self, place: Place | None, days: int) -> Summary:
        """0 days is all time."""
        return self.between([place] if place else [], days_ago(days))

    def between(
        self, scope: Sequence[Place], start: datetime | None, end: datetime | None = None
    ) -> Summary:
        directory = self._directory.current()
        places = directory.with_stalls([place.id for place in scope]) if scope else None
        part = Slice(places, start, end)
        earlier = Slice(places, start - ((end or now()) - start), start) if start else None
        with self._database.read() as session:
            scores = _scores(session, part)
            scores_before = _scores(session, earlier) if earlier else {}
            score, before = sum(scores.values(), Score()), sum(scores_before.values(), Score())
            topics = tallies.sides(session, part, [Tag.topic])
            topics_before = tallies.sides(session, earlier, [Tag.topic]) if earlier else {}
            known = tallies.reviewed_before(session, scores, start) if start else set(scores)
            writer = _Remarks(session, part, directory)
            praised, criticised = writer.dishes(score.reviews)
            remarks = [writer.topic(t, topics[t,]) for t in TOPICS[:-1] if (t,) in topics]
        reviewed = [
            Rated(directory[place], s, s.change_from(scores_before.get(place, Score()), STRICT))
            for place, s in sorted(scores.items(), key=lambda item: -item[1].shrunken)
            if place in directory.places
        ]
        surges = [
            Surge(
                topic.about,
                topic.sides.negative,
                topics_before.get((topic.about,), Sides()).negative,
            )
            for topic in remarks
        ]
        return Summary(
            scope=scope,
            part=part,
            score=score,
            before=before if earlier else None,
            topics=remarks,
            praised=praised,
            criticised=criticised,
            reviewed=reviewed,
            new=[r.place for r in reviewed if r.place.id not in known] if known else [],
            surges=[surge for surge in surges if _is_real(surge, score.people, before.people)],
        )

    def stars_over_time(self, summary: Summary) -> list[tuple[datetime, int]]:
        with self._database.read() as session:
            return tallies.dated_stars(session, summary.part)


class _Remarks:
    """Finds each claim its quote, using a sentence twice only if there is no other."""

    def __init__(self, session: Session, part: Slice, directory: Directory) -> None:
        self._session, self._part, self._directory = session, part, directory
        self._used: set[str] = set()

    def topic(self, topic: str, sides: Sides) -> Remark:
        leading = "positive" if sides.positive > sides.negative else "negative"
        sentiment = leading if sides.positive or sides.negative else "neutral"
        return self._remark(topic, sides, None, Tag.topic == topic, Tag.sentiment == sentiment)

    def dishes(self, reviews: int) -> tuple[list[Remark], list[Remark]]:
        is_dish = Tag.topic == "food", Tag.subject.not_in(NOT_A_DISH)
        counted = tallies.sides(self._session, self._part, [Review.place_id, Tag.subject], *is_dish)

        def leaders(sign: int, sentiment: str) -> list[Remark]:
            lead = {dish: sign * (s.positive - s.negative) for dish, s in counted.items()}
            ranked = sorted(lead, key=lambda dish: (-lead[dish], -len(dish[1].split()), dish))
            least = 1 if reviews < FEW_REVIEWS else 2  # among many, one voice is noise
            kept = [dish for dish in ranked[:LISTED] if lead[dish] >= least]
            return [
                self._remark(
                    dish,
                    counted[place, dish],
                    self._directory.places.get(place),
                    *is_dish,
                    Tag.subject == dish,
                    Tag.sentiment == sentiment,
                )
                for place, dish in kept
            ]

        return leaders(1, "positive"), leaders(-1, "negative")

    def _remark(
        self, about: str, sides: Sides, place: Place | None, *which: ColumnElement[bool]
    ) -> Remark:
        part = Slice([place.id], self._part.start, self._part.end) if place else self._part
        examples = tallies.examples(self._session, part, *which)
        if quote := quotes.best(examples, self._used):
            self._used.add(quote.text)
        if place and examples:  # a dish reads better as it was written: "noodles", not "noodle"
            tag, text, _ = examples[0]
            about = text[tag.target_start : tag.target_end].lower()
        place = place or self._directory.places.get(quote.place_id if quote else 0)
        return Remark(about, sides, quote, place, examples[0].tag.id if examples else 0)


def _scores(session: Session, part: Slice) -> dict[int, Score]:
    return {place: Score(*votes) for place, votes in tallies.votes(session, part).items()}


def _is_real(surge: Surge, people: int, people_before: int) -> bool:
    """Compare the two shares of reviewers by a z-test."""
    if min(people, people_before) < LEAST_TO_COMPARE or surge.people < 3:
        return False
    pooled = (surge.people + surge.people_before) / (people + people_before)
    noise = math.sqrt(pooled * (1 - pooled) * (1 / people + 1 / people_before))
    return surge.people / people - surge.people_before / people_before > STRICT * noise
