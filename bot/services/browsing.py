"""Places, rankings and the reviews behind any claim, a page at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from typing import Generic, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, select

from bot.errors import Refusal
from bot.services import hours
from bot.services.directory import Directory, DirectoryCache, Place
from bot.services.indexing import PATIENCE_SECONDS, Indexer
from bot.services.ratings import Score, lead
from nlp.labels import subject
from nlp.tags import TOPICS
from storage import reviews
from storage.database import Database
from storage.schema import Review, Tag
from storage.tallies import Sides, Slice, TagCount, Tallies

T = TypeVar("T")

PLACES_A_PAGE, REVIEWS_A_PAGE = 8, 4
_TOPIC_WORDS = {topic: topic for topic in TOPICS[:-1]} | {
    "cheap": "price",
    "value": "price",
    "queue": "wait",
    "fast": "wait",
    "clean": "cleanliness",
    "hygiene": "cleanliness",
}


@dataclass(frozen=True)
class Page(Generic[T]):
    items: Sequence[T]
    number: int
    size: int
    total: int

    @classmethod
    def of(cls, items: Sequence[T], number: int, size: int) -> "Page[T]":
        number = last_page_within(number, size, len(items))
        return cls(items[number * size : (number + 1) * size], number, size, len(items))


def last_page_within(number: int, size: int, total: int) -> int:
    """A list may have shrunk since its button was made."""
    return max(0, min(number, (total - 1) // size))


class Standing(NamedTuple):
    place: Place
    score: Score
    stalls: int = 0
    sides: Sides | None = None  # on the dish or topic of a ranking


@dataclass(frozen=True)
class PlacePage:
    standing: Standing
    is_open: bool | None
    star_counts: dict[int, int]
    tags: list[TagCount]
    latest: list[Review]


class Selection(NamedTuple):
    """Which reviews to list. It is small enough to ride on a button."""

    place_id: int = 0  # 0 is the campus
    since: int = 0  # in minutes after 1970; 0 is all time
    by: str = "all"  # or "topic", "label" or "subject"
    number: int = 0  # of the topic, or of a tag with that label or subject

    @classmethod
    def of(
        cls, place_id: int, start: datetime | None, by: str = "all", number: int = 0
    ) -> "Selection":
        return cls(place_id, max(0, int(start.timestamp() // 60)) if start else 0, by, number)

    @property
    def start(self) -> datetime | None:
        return datetime.fromtimestamp(60 * self.since, UTC) if self.since else None


@dataclass(frozen=True)
class ReviewList:
    selection: Selection
    place: Place | None
    about: str | None
    page: Page[tuple[Review, Place, Tag | None]]


class Browsing:
    def __init__(
        self,
        database: Database,
        directory: DirectoryCache,
        tallies: Tallies,
        indexer: Indexer,
        zone: tzinfo,
    ) -> None:
        self._database, self._directory = database, directory
        self._tallies, self._indexer, self._zone = tallies, indexer, zone

    def places(
        self, canteen_id: int | None, page: int, size: int = PLACES_A_PAGE
    ) -> Page[Standing]:
        directory = self._current()
        inside = sorted(directory.inside(canteen_id), key=lambda p: not directory.inside(p.id))
        return Page.of([self._standing(place, directory) for place in inside], page, size)

    def facts(self, place_id: int) -> PlacePage:
        """Return as much of a place's page as needs no query."""
        directory = self._current()
        place, tags = directory[place_id], self._tags(directory.with_stalls([place_id]))
        is_open = hours.is_open(place.hours, datetime.now(self._zone)) if place.hours else None
        return PlacePage(self._standing(place, directory), is_open, {}, tags, [])

    def place(self, place_id: int) -> PlacePage:
        page, part = self.facts(place_id), Slice(self._current().with_stalls([place_id]))
        with self._database.read() as session:
            latest = reviews.newest(session, *part.where(), limit=2)
            return replace(
                page, star_counts=self._tallies.now().within(part).star_counts(), latest=latest
            )

    def top(self, about: str, page: int) -> Page[Standing]:
        """Rank by rating or, given a dish or topic, by how many more praise it than complain."""
        directory = self._current()
        scores = {place: self._indexer.profiles.score([place]) for place in directory.places}
        if not about:
            rated = [Standing(directory[place], s) for place, s in scores.items() if s.people]
            return Page.of(sorted(rated, key=lambda s: -s.score.shrunken), page, PLACES_A_PAGE)
        topic = _TOPIC_WORDS.get(subject(about))
        tally = self._tallies.now()
        counted = (tally.on(topic) if topic else tally.about(subject(about))).sides_by_place()
        liked = {p: s for p, s in counted.items() if s.positive > s.negative and p in scores}

        ranked = sorted(liked, key=lambda p: (lead(liked[p]), scores[p].shrunken), reverse=True)
        standings = [Standing(directory[p], scores[p], sides=liked[p]) for p in ranked]
        return Page.of(standings, page, PLACES_A_PAGE)

    def reviews(self, selection: Selection, page: int) -> ReviewList:
        directory = self._directory.current()
        place = directory[selection.place_id] if selection.place_id else None
        start = selection.start
        where = Slice(directory.with_stalls([place.id]) if place else None, start).where()
        about, which = self._tags_meant(selection)
        if which is not None:
            where.append(select(Tag.id).where(Tag.review_id == Review.id, which).exists())
        with self._database.read() as session:
            total = reviews.count(session, *where)
            page = last_page_within(page, REVIEWS_A_PAGE, total)
            rows = reviews.newest(session, *where, skip=page * REVIEWS_A_PAGE, limit=REVIEWS_A_PAGE)

        def reason(review: Review) -> Tag | None:
            return next(
                (t for t in review.tags if about and getattr(t, selection.by) == about), None
            )

        items = [(row, directory[row.place_id], reason(row)) for row in rows]
        return ReviewList(selection, place, about, Page(items, page, REVIEWS_A_PAGE, total))

    def _tags_meant(self, selection: Selection) -> tuple[str | None, ColumnElement[bool] | None]:
        if selection.by == "topic" and selection.number < len(TOPICS):
            return TOPICS[selection.number], Tag.topic == TOPICS[selection.number]
        if selection.by not in ("label", "subject"):
            return None, None
        with self._database.read() as session:
            tag = session.get(Tag, selection.number)
            if tag is None or not reviews.published(session, [tag.review_id]):
                raise Refusal("Those reviews have changed. Please open the place again.")
        value = getattr(tag, selection.by)
        return value, getattr(Tag, selection.by) == value

    def _current(self) -> Directory:
        return self._directory.current(self._indexer.current(PATIENCE_SECONDS))

    def _standing(self, place: Place, directory: Directory) -> Standing:
        score = self._indexer.profiles.score(directory.with_stalls([place.id]))
        return Standing(place, score, len(directory.inside(place.id)))

    def _tags(self, place_ids: set[int]) -> list[TagCount]:
        profiles = filter(None, map(self._indexer.profiles.of.get, place_ids))
        people, tags = Counter[str](), {}
        for tag in (tag for profile in profiles for tag in profile.tags):
            people[tag.label] += tag.people
            tags[tag.label] = tag
        return [tags[label]._replace(people=count) for label, count in people.most_common()]
