"""Sums up a stall, a canteen or the campus. Every claim is a count or a quote."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from bot.services import quotes
from bot.services.directory import Directory, DirectoryCache, Place
from bot.services.profiles import NOT_A_DISH
from bot.services.quotes import Quote
from bot.services.ratings import LEAST_TO_COMPARE, Score
from nlp.tags import TOPICS
from storage.schema import now
from storage.tallies import Example, Sides, Slice, Tallies, Tally, days_ago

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
    def __init__(self, tallies: Tallies, directory: DirectoryCache) -> None:
        self._tallies, self._directory = tallies, directory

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
        tally = self._tallies.now().within(Slice(places))
        during = tally.within(Slice(None, start, end))
        period = (end or now()) - start if start else None
        earlier = tally.within(
            Slice(None, start - period, start) if start and period else Slice([])
        )
        scores, scores_before = _scores(during), _scores(earlier)
        score, before = sum(scores.values(), Score()), sum(scores_before.values(), Score())
        known = tally.reviewed_before(start) if start else set(scores)

        writer = _Remarks(self._tallies, during, directory)
        praised, criticised = writer.dishes(score.reviews)
        topics, topics_before = during.sides_by_topic(), earlier.sides_by_topic()
        remarks = [writer.topic(topic, topics[topic]) for topic in TOPICS[:-1] if topic in topics]
        reviewed = [
            Rated(directory[place], s, s.change_from(scores_before.get(place, Score()), STRICT))
            for place, s in sorted(scores.items(), key=lambda item: -item[1].shrunken)
            if place in directory.places
        ]
        surges = [
            Surge(
                topic.about, topic.sides.negative, topics_before.get(topic.about, Sides()).negative
            )
            for topic in remarks
        ]
        return Summary(
            scope=scope,
            part=part,
            score=score,
            before=before if start else None,
            topics=remarks,
            praised=praised,
            criticised=criticised,
            reviewed=reviewed,
            new=[r.place for r in reviewed if r.place.id not in known] if known else [],
            surges=[surge for surge in surges if _is_real(surge, score.people, before.people)],
        )

    def stars_over_time(self, summary: Summary) -> list[tuple[float, int]]:
        return self._tallies.now().within(summary.part).dated_stars()


class _Remarks:
    """Finds each claim its quote, using a sentence twice only if there is no other."""

    def __init__(self, tallies: Tallies, tally: Tally, directory: Directory) -> None:
        self._tallies, self._tally, self._places = tallies, tally, directory.places
        self._used: set[str] = set()

    def topic(self, topic: str, sides: Sides) -> Remark:
        # Where opinion is split, the complaint is what an admin can act on.
        leading = "positive" if sides.positive >= 2 * sides.negative else "negative"
        sentiment = leading if sides.positive or sides.negative else "neutral"
        quote, _ = self._quote(self._tally.on(topic).feeling(sentiment))
        return Remark(topic, sides, quote, self._places.get(quote.place_id if quote else 0))

    def dishes(self, reviews: int) -> tuple[list[Remark], list[Remark]]:
        dishes = self._tally.on("food").not_about(NOT_A_DISH)

        def lead(sides: Sides) -> int:
            return abs(sides.positive - sides.negative)

        def remarks(leaders: list[tuple[int, str, Sides]], sentiment: str) -> Iterator[Remark]:
            # Where leads are equal, "chicken rice" says more than "rice".
            leaders.sort(key=lambda each: (-lead(each[2]), -each[1].count(" ")))
            for rank, (place, dish, sides) in enumerate(islice(self._distinct(leaders), LISTED)):
                # One voice is worth a line only where there are few, and then only one line.
                if lead(sides) < 2 and (rank or reviews >= FEW_REVIEWS):
                    return
                tally = dishes.about(dish, kinds=False).within(Slice([place])).feeling(sentiment)
                quote, examples = self._quote(tally)
                for tag, text, *_ in examples[:1]:  # as it was written: "noodles", not "noodle"
                    name = text[tag.target_start : tag.target_end].lower()
                    yield Remark(name, sides, quote, self._places.get(place), tag.id)

        praised, criticised = dishes.leaders(10 * LISTED)
        return list(remarks(praised, "positive")), list(remarks(criticised, "negative"))

    def _distinct(self, leaders: list[tuple[int, str, Sides]]) -> Iterator[tuple[int, str, Sides]]:
        """Pass over "thin pizza" after "pizza"."""
        seen: set[tuple[int, str]] = set()
        for place, dish, sides in leaders:
            if (place, dish.rpartition(" ")[2]) not in seen:
                seen.add((place, dish.rpartition(" ")[2]))
                yield place, dish, sides

    def _quote(self, tally: Tally) -> tuple[Quote | None, list[Example]]:
        examples = self._tallies.examples(tally)
        if quote := quotes.best(examples, self._used):
            self._used.add(quote.text)
        return quote, examples


def _scores(tally: Tally) -> dict[int, Score]:
    return {place: Score(*votes) for place, votes in tally.votes().items()}


def _is_real(surge: Surge, people: int, people_before: int) -> bool:
    """Compare the two shares of reviewers by a z-test."""
    if min(people, people_before) < LEAST_TO_COMPARE or surge.people < 3:
        return False
    pooled = (surge.people + surge.people_before) / (people + people_before)
    noise = math.sqrt(pooled * (1 - pooled) * (1 / people + 1 / people_before))
    return surge.people / people - surge.people_before / people_before > STRICT * noise
