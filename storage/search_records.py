"""What the indexes and the ranker read."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import (
    ARRAY,
    JSON,
    Connection,
    Integer,
    any_,
    bindparam,
    column,
    delete,
    func,
    insert,
    select,
)
from sqlalchemy.orm import Session

from storage.database import BATCH, batches
from storage.schema import PERSON, PUBLISHED, Review, SearchRecord

_CANDIDATES = (
    select(
        Review.id,
        Review.place_id,
        PERSON,
        Review.text,
        func.coalesce(Review.author_stars, Review.expected_stars),
        Review.written_at,
        SearchRecord.sentences,
        SearchRecord.terms,
    )
    .join(SearchRecord)
    .where(PUBLISHED)
)
# The ids go as one parameter. A hundred would have the statement built and planned each time.
_IDS = bindparam("ids", type_=JSON)
_CANDIDATES_IN = {
    "sqlite": _CANDIDATES.where(
        Review.id.in_(select(column("value")).select_from(func.json_each(_IDS)))
    ),
    "postgresql": _CANDIDATES.where(Review.id == any_(bindparam("ids", type_=ARRAY(Integer)))),
}


def candidates(connection: Connection, ids: Collection[int]) -> Sequence[Any]:
    """Return id, place, person, text, stars, date, sentences and terms of those still published."""
    return connection.execute(_CANDIDATES_IN[connection.dialect.name], {"ids": list(ids)}).all()


def texts(connection: Connection, ids: Collection[int]) -> dict[int, str]:
    query = select(Review.id, Review.text).where(Review.id.in_(ids))
    return {row.id: row.text for row in connection.execute(query)}


def entries(session: Session, ids: Collection[int] | None) -> Iterator[Any]:
    """Yield id, place_id, text and sentences of these published reviews, or of all."""
    query = select(Review.id, Review.place_id, Review.text, SearchRecord.sentences)
    query = query.outerjoin(SearchRecord).where(PUBLISHED)
    if ids is None:
        yield from session.execute(query.execution_options(yield_per=BATCH))
    else:
        for batch in batches(ids):
            yield from session.execute(query.where(Review.id.in_(batch)))


def lacking(session: Session, version: str, ids: Collection[int] | None) -> list[int]:
    """Return which of these reviews, or of all, have no record of this version."""
    query = select(Review.id).outerjoin(SearchRecord)
    query = query.where(PUBLISHED, SearchRecord.version.is_distinct_from(version))
    if ids is None:
        return list(session.scalars(query))
    return [i for batch in batches(ids) for i in session.scalars(query.where(Review.id.in_(batch)))]


def save(session: Session, version: str, records: Mapping[Review, tuple[bytes, bytes]]) -> None:
    """Store each record, unless its review was edited or deleted while it was being made."""
    ids = [review.id for review in records]
    query = select(Review.id, Review.text, Review.models).where(Review.id.in_(ids))
    current = {tuple(row) for row in session.execute(query.with_for_update())}
    session.execute(delete(SearchRecord).where(SearchRecord.review_id.in_(ids)))
    rows = [
        {"review_id": review.id, "version": version, "sentences": sentences, "terms": terms}
        for review, (sentences, terms) in records.items()
        if (review.id, review.text, review.models) in current
    ]
    if rows:
        session.connection().execute(insert(SearchRecord), rows)
