"""Counts over published reviews. Each person counts once a place, however often they post."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Label, SQLColumnExpression, case, func, select
from sqlalchemy.orm import Session

from storage.schema import PERSON, PUBLISHED, STARS, Review, Tag, now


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


def days_ago(days: int) -> datetime | None:
    """0 days is all time."""
    return now() - timedelta(min(days, 36_500)) if days else None


class Votes(NamedTuple):
    """Sums over people, each of whom votes the mean of their stars."""

    people: int = 0
    total: float = 0
    squares: float = 0
    reviews: int = 0
    predicted: int = 0  # reviews whose stars are the model's


class Sides(NamedTuple):
    """How many people are for, in between and against."""

    positive: int = 0
    neutral: int = 0
    negative: int = 0


class Example(NamedTuple):
    tag: Tag
    text: str
    place_id: int


_VALENCE = case({"positive": 1, "negative": -1}, value=Tag.sentiment, else_=0)


def votes(session: Session, part: Slice) -> dict[int, Votes]:
    """Return the votes of each place that has any."""
    person = (
        select(
            Review.place_id,
            func.avg(STARS).label("stars"),
            func.count().label("reviews"),
            func.count(Review.author_stars).label("rated"),
        )
        .where(*part.where())
        .group_by(Review.place_id, PERSON)
        .subquery()
        .c
    )
    sums = map(func.sum, (person.stars, person.stars * person.stars, person.reviews, person.rated))
    query = select(person.place_id, func.count(), *sums).group_by(person.place_id)
    return {
        place: Votes(people, float(total), float(squares), int(reviews), int(reviews - rated))
        for place, people, total, squares, reviews, rated in session.execute(query)
    }


def sides(
    session: Session,
    part: Slice,
    by: Collection[SQLColumnExpression[Any]],
    *which: ColumnElement[bool],
) -> dict[tuple[Any, ...], Sides]:
    """Group tags by the columns in `by`, and put each person on the side their tags lean to."""
    keys: list[Label[Any]] = [column.label(f"key{at}") for at, column in enumerate(by)]
    person = (
        select(*keys, func.sum(_VALENCE).label("lean"))
        .join_from(Review, Tag)
        .where(*part.where(), *which)
        .group_by(*keys, Review.place_id, PERSON)
        .subquery()
    )
    *groups, lean = person.c
    counts = (func.count().filter(side) for side in (lean > 0, lean == 0, lean < 0))
    rows = session.execute(select(*groups, *counts).select_from(person).group_by(*groups))
    return {tuple(row[:-3]): Sides(*row[-3:]) for row in rows}


def labels(session: Session, part: Slice) -> list[Any]:
    """Return place_id, label, subject, sentiment, topic, people and one tag_id, commonest first."""
    keys = Review.place_id, Tag.label, Tag.subject, Tag.sentiment, Tag.topic
    people, tag_id = func.count(PERSON.distinct()).label("people"), func.max(Tag.id).label("tag_id")
    query = select(*keys, people, tag_id).join_from(Review, Tag).where(*part.where())
    return list(session.execute(query.group_by(*keys).order_by(people.desc(), tag_id.desc())))


def examples(
    session: Session, part: Slice, *which: ColumnElement[bool], limit: int = 12
) -> list[Example]:
    """Return the latest matching tags, with their reviews' text."""
    query = select(Tag, Review.text, Review.place_id).join_from(Review, Tag)
    query = query.where(*part.where(), *which).order_by(Review.id.desc()).limit(limit)
    return [Example(*row) for row in session.execute(query)]


def star_counts(session: Session, part: Slice) -> dict[int, int]:
    query = select(STARS, func.count()).where(*part.where()).group_by(STARS)
    return dict(session.execute(query).all())


def dated_stars(session: Session, part: Slice) -> list[tuple[datetime, int]]:
    """Return the time and stars of each person's latest review of each place."""
    latest = select(func.max(Review.id)).where(*part.where(), Review.written_at.is_not(None))
    query = select(Review.written_at, STARS)
    query = query.where(Review.id.in_(latest.group_by(Review.place_id, PERSON)))
    return [(when, stars) for when, stars in session.execute(query) if when]


def reviewed_before(session: Session, places: Collection[int], start: datetime) -> set[int]:
    earlier = Review.written_at.is_(None) | (Review.written_at < start)
    query = select(Review.place_id).distinct().where(*Slice(places).where(), earlier)
    return set(session.scalars(query))


def about(subject: str) -> ColumnElement[bool]:
    """Match tags on this thing or on a kind of it: "rice" takes in "chicken rice"."""
    return (" " + Tag.subject).endswith(f" {subject}", autoescape=True)
