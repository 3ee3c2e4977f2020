"""Counts over published reviews. Each person counts once a place, however often they post."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, bindparam, select

from storage.columns import SENTIMENTS, ColumnCache, Columns, Table, chosen
from storage.database import Database
from storage.schema import PUBLISHED, STARS, Review, Tag, now


@dataclass(frozen=True)
class Slice:
    """Some places over some time. None is no limit; undated reviews fall in no limited time."""

    places: Collection[int] | None = None
    start: datetime | None = None
    end: datetime | None = None

    def where(self) -> list[ColumnElement[bool]]:
        conditions = [PUBLISHED]
        if self.places is not None:
            conditions.append(Review.place_id.in_(self.places))
        if self.start:
            conditions.append(Review.written_at >= self.start)
        if self.end:
            conditions.append(Review.written_at < self.end)
        return conditions

    def of(self, table: Table) -> Table:
        if self.places is not None:
            table = chosen(table, np.flatnonzero(np.isin(table.place, list(self.places))))
        if self.start:
            table = chosen(table, np.flatnonzero(table.time >= self.start.timestamp()))
        if self.end:
            table = chosen(table, np.flatnonzero(table.time < self.end.timestamp()))
        return table


def days_ago(days: int) -> datetime | None:
    """0 days is all time."""
    return now() - timedelta(min(days, 36_500)) if days else None


class Votes(NamedTuple):
    """Sums over people, each of whom votes the mean of their stars."""

    people: int
    total: float
    squares: float
    reviews: int
    predicted: int


class Sides(NamedTuple):
    """How many people are for, in between and against."""

    positive: int = 0
    neutral: int = 0
    negative: int = 0


class TagCount(NamedTuple):
    label: str
    sentiment: str
    people: int
    tag_id: int  # of one such tag, for buttons, which have no room for the label


@dataclass(frozen=True)
class Tally:
    """Narrow it with `within`, `on`, `about` and the like, then count."""

    columns: Columns

    def within(self, part: Slice) -> "Tally":
        reviews, tags = part.of(self.columns.reviews), part.of(self.columns.tags)
        return Tally(self.columns._replace(reviews=reviews, tags=tags))

    def on(self, topic: str) -> "Tally":
        return self._tags(self.columns.tags.topic == self.columns.topics.get(topic, -1))

    def feeling(self, sentiment: str) -> "Tally":
        return self._tags(self.columns.tags.valence == SENTIMENTS[sentiment])

    def about(self, subject: str, *, kinds: bool = True) -> "Tally":
        """With `kinds`, "rice" takes in "chicken rice"."""
        known, ending = self.columns.subjects.values_by_number, f" {subject}"
        present = np.unique(self.columns.tags.subject).tolist() if kinds else []
        return self._tags(
            self._subject_in([subject, *(known[n] for n in present if known[n].endswith(ending))])
        )

    def not_about(self, subjects: Collection[str]) -> "Tally":
        return self._tags(~self._subject_in(subjects))

    def votes(self) -> dict[int, Votes]:
        """Return the votes of each place that has any."""
        table = self.columns.reviews
        _, first, voice, posts = np.unique(table.voice, True, True, True)
        mean = np.bincount(voice, table.stars) / posts
        places, place = np.unique(table.place[first], return_inverse=True)
        parts = np.ones(len(mean)), mean, mean**2, posts, np.bincount(voice, table.predicted)
        sums = zip(
            places.tolist(), *(np.bincount(place, part).tolist() for part in parts), strict=True
        )
        return {
            p: Votes(int(n), total, squares, int(r), int(m)) for p, n, total, squares, r, m in sums
        }

    def sides(self) -> Sides:
        return Sides(*self._sides(np.zeros_like(self.columns.tags.voice))[1].sum(0).tolist())

    def sides_by_topic(self) -> dict[str, Sides]:
        topics, counts = self._sides(self.columns.tags.topic)
        names = [self.columns.topics.values_by_number[topic] for topic in topics]
        return dict(zip(names, map(Sides._make, counts.tolist()), strict=True))

    def sides_by_place(self) -> dict[int, Sides]:
        places, counts = self._sides(self.columns.tags.place)
        return dict(zip(places.tolist(), map(Sides._make, counts.tolist()), strict=True))

    def leaders(self, limit: int) -> list[list[tuple[int, str, Sides]]]:
        """Return the (place, subject) pairs that praise leads by most, then those it trails by."""
        tags, subjects = self.columns.tags, self.columns.subjects.values_by_number
        width = len(subjects) + 1
        pairs, counts = self._sides(tags.place.astype(np.int64) * width + tags.subject)
        leads = counts[:, 0] - counts[:, 2]
        ends = (
            [n for n in np.argsort(-lead, kind="stable")[:limit] if lead[n] > 0]
            for lead in (leads, -leads)
        )
        return [
            [
                (int(pairs[n] // width), subjects[pairs[n] % width], Sides(*counts[n].tolist()))
                for n in end
            ]
            for end in ends
        ]

    def labels(self, limit: int) -> list[TagCount]:
        """Return the commonest labels of each sentiment, commonest first and then latest."""
        tags, found = self.columns.tags, []
        kinds, counts = self._sides(tags.label.astype(np.int64) * 3 + tags.valence + 1)
        latest = np.zeros(len(kinds), np.int32)
        np.maximum.at(latest, np.searchsorted(kinds, tags.label * 3 + tags.valence + 1), tags.id)
        people = counts.sum(1)
        order = np.lexsort((-latest, -people))
        for sentiment, valence in SENTIMENTS.items():
            for n in order[kinds[order] % 3 == valence + 1][:limit]:
                label = self.columns.labels.values_by_number[kinds[n] // 3]
                found.append(TagCount(label, sentiment, int(people[n]), int(latest[n])))
        return sorted(found, key=lambda count: (-count.people, -count.tag_id))

    def latest_tags(self, limit: int) -> list[int]:
        tags = self.columns.tags
        return list(tags.id[np.argsort(tags.review, kind="stable")[::-1][:limit]].tolist())

    def star_counts(self) -> dict[int, int]:
        return dict(enumerate(np.bincount(self.columns.reviews.stars, minlength=6)[1:].tolist(), 1))

    def dated_stars(self) -> list[tuple[float, int]]:
        """Return the time and stars of each person's latest review of each place."""
        table = self.columns.reviews
        dated = np.argsort(-table.time)[: np.count_nonzero(~np.isnan(table.time))]
        latest = dated[np.unique(table.voice[dated], return_index=True)[1]]
        return list(zip(table.time[latest].tolist(), table.stars[latest].tolist(), strict=True))

    def reviewed_before(self, start: datetime) -> set[int]:
        table = self.columns.reviews
        return set(np.unique(table.place[~(table.time >= start.timestamp())]).tolist())

    def _tags(self, marks: NDArray[np.bool_]) -> "Tally":
        return Tally(self.columns._replace(tags=chosen(self.columns.tags, np.flatnonzero(marks))))

    def _subject_in(self, subjects: Collection[str]) -> NDArray[np.bool_]:
        numbers = [self.columns.subjects.get(subject, -1) for subject in subjects]
        return np.isin(self.columns.tags.subject, numbers)

    def _sides(self, group: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """Put each person on the side their tags lean to. Return the groups and their counts."""
        tags = self.columns.tags
        width = int(tags.voice.max(initial=0)) + 1
        says, say = np.unique(group.astype(np.int64) * width + tags.voice, return_inverse=True)
        side = 1 - np.sign(np.bincount(say, tags.valence)).astype(np.int64)
        groups, member = np.unique(says // width, return_inverse=True)
        return groups, np.bincount(3 * member + side, minlength=3 * len(groups)).reshape(-1, 3)


class Example(NamedTuple):
    tag: Tag
    text: str
    place_id: int
    stars: int


_EXAMPLES = (
    select(Tag, Review.text, Review.place_id, STARS)
    .join_from(Review, Tag)
    .where(PUBLISHED, Tag.id.in_(bindparam("ids", expanding=True)))
    .order_by(Review.id.desc(), Tag.id)
)


class Tallies:
    def __init__(self, database: Database) -> None:
        self._database, self._columns = database, ColumnCache(database)

    def now(self) -> Tally:
        return Tally(self._columns.current())

    def examples(self, tally: Tally, limit: int = 20) -> list[Example]:
        """Return its latest tags, with their reviews' text."""
        with self._database.read() as session:
            rows = session.execute(_EXAMPLES, {"ids": tally.latest_tags(limit)})
            return [Example(*row) for row in rows]
