"""The numbers of every published review and tag, as arrays that follow the change log.

SQL takes a second to count a hundred thousand reviews by person; over these it takes a few
hundredths. They hold no review text.
"""

import threading
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Select, select

from storage import changes
from storage.database import Database, batches
from storage.schema import PERSON, PUBLISHED, STARS, Review, Tag

Ints = NDArray[np.int32]

SENTIMENTS = {"negative": -1, "neutral": 0, "positive": 1}


class Reviews(NamedTuple):
    review: Ints
    place: Ints
    voice: Ints  # one number for each person at each place
    time: NDArray[np.float64]  # NaN if undated, so that it falls in no limited period
    stars: Ints
    predicted: NDArray[np.bool_]


class Tags(NamedTuple):
    review: Ints
    place: Ints
    voice: Ints
    time: NDArray[np.float64]
    id: Ints
    label: Ints
    subject: Ints
    topic: Ints
    valence: Ints


Table = TypeVar("Table", Reviews, Tags)


class Numbering(dict[Any, int]):
    """Gives each value a number the first time it is looked up with `[]`."""

    def __init__(self) -> None:
        self.values_by_number: list[Any] = []

    def __missing__(self, value: Any) -> int:
        self.values_by_number.append(value)
        return self.setdefault(value, len(self))


class Columns(NamedTuple):
    """Replaced and never changed, so that readers need no lock."""

    reviews: Reviews
    tags: Tags
    labels: Numbering
    subjects: Numbering
    topics: Numbering


class ColumnCache:
    def __init__(self, database: Database) -> None:
        self._database, self._updating = database, threading.Lock()
        self._held: tuple[changes.Position, Columns] | None = None
        self._voices = Numbering()

    def current(self) -> Columns:
        with self._updating, self._database.snapshot() as connection:
            position = changes.position(connection)
            if self._held is None or self._held[0].epoch != position.epoch:
                self._voices = Numbering()
                self._held = (
                    position,
                    self._read(connection, None, (Numbering(), Numbering(), Numbering())),
                )
            elif self._held[0].revision != position.revision:
                old, (ids, _) = self._held[1], changes.since(connection, self._held[0].revision)
                new = self._read(connection, ids, old[2:])
                tables = _renewed(old.reviews, new.reviews, ids), _renewed(old.tags, new.tags, ids)
                self._held = position, Columns(*tables, *old[2:])
            return self._held[1]

    def _read(
        self,
        connection: Connection,
        ids: Collection[int] | None,
        words: tuple[Numbering, Numbering, Numbering],
    ) -> Columns:
        def rows(query: Select[*tuple[Any, ...]], key: Any) -> Iterator[Any]:
            parts = [query] if ids is None else [query.where(key.in_(b)) for b in batches(ids)]
            return (row for part in parts for row in connection.execute(part))

        voices, (labels, subjects, topics) = self._voices, words
        query = select(
            Review.id, Review.place_id, PERSON, Review.written_at, STARS, Review.author_stars
        )
        numbers = (
            (
                id_,
                place,
                voices[place, person],
                when.timestamp() if when else np.nan,
                stars,
                not own,
            )
            for id_, place, person, when, stars, own in rows(
                query.where(PUBLISHED).order_by(Review.id), Review.id
            )
        )
        reviews = Reviews(*_columns(numbers, "i4,i4,i4,f8,i4,?"))

        query = select(Tag.review_id, Tag.id, Tag.label, Tag.subject, Tag.topic, Tag.sentiment)
        coded = (
            (review, id_, labels[label], subjects[subject], topics[topic], SENTIMENTS[sentiment])
            for review, id_, label, subject, topic, sentiment in rows(query, Tag.review_id)
        )
        review, *own = _columns(coded, "i4,i4,i4,i4,i4,i4")
        shown = np.isin(review, reviews.review)
        at = np.searchsorted(reviews.review, review[shown])
        tags = Tags(*(column[at] for column in reviews[:4]), *(column[shown] for column in own))
        return Columns(reviews, tags, *words)


def chosen(table: Table, rows: NDArray[Any]) -> Table:
    return type(table)(*(column[rows] for column in table))


def _columns(rows: Iterator[tuple[Any, ...]], kinds: str) -> list[Any]:
    records = np.fromiter(rows, np.dtype(kinds))
    return [records[name].copy() for name in records.dtype.names or ()]


def _renewed(old: Table, new: Table, ids: Collection[int]) -> Table:
    stale = np.isin(old.review, list(ids))
    kept = chosen(old, ~stale) if stale.any() else old
    joined: list[Any] = [np.concatenate([kept[at], new[at]]) for at in range(len(old))]
    return type(old)(*joined)
