"""Reading and writing reviews. Every write also goes into the change log."""

from collections.abc import Collection, Iterator

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, update
from sqlalchemy.orm import Session

from storage import changes, places
from storage.schema import (
    PUBLISHED,
    WITHHELD,
    Ban,
    Draft,
    Place,
    Review,
    RoutingFix,
    SearchRecord,
    Status,
    Tag,
)


def _of_message(table: type[Review] | type[Draft]) -> list[ColumnElement[bool]]:
    return [table.chat_id == bindparam("chat_id"), table.message_id == bindparam("message_id")]


# Publishing is the hottest write, so it goes round the ORM, on statements that are built once.
_IS_BANNED = select(Ban.person_id).where(Ban.person_id == bindparam("person_id"))
_IS_STORED = select(Review.id).where(*_of_message(Review))
_DROP_DRAFT = delete(Draft).where(*_of_message(Draft))
_ADD, _ADD_TAGS = insert(Review).returning(Review.id), insert(Tag)


def is_banned(connection: Connection, person_id: int) -> bool:
    return connection.scalar(_IS_BANNED, {"person_id": person_id}) is not None


def add(connection: Connection, review: Review) -> bool:
    """Store a message's review in place of its draft, unless it is stored already."""
    message = {"chat_id": review.chat_id, "message_id": review.message_id}
    connection.execute(_DROP_DRAFT, message)
    if connection.scalar(_IS_STORED, message):
        return False
    review.status = Status.PUBLISHED
    review.id = connection.execute(_ADD, review.values()).scalar_one()
    if review.tags:
        connection.execute(_ADD_TAGS, [t.values() | {"review_id": review.id} for t in review.tags])
    changes.log(connection, [(review.id, review.place_id)])
    return True


def touch(session: Session, review: Review, *, was_at: int | None = None) -> None:
    """Announce a change to `review`, which may have moved from another place."""
    changes.log(
        session.connection(), ((review.id, place) for place in (review.place_id, was_at) if place)
    )


def take_analysis(
    session: Session, review: Review, analysed: Review, *, was_at: int | None = None
) -> None:
    """Give `review` the prediction and tags of an unsaved one, made outside the transaction."""
    review.models = analysed.models
    review.predicted_stars, review.expected_stars = (
        analysed.predicted_stars,
        analysed.expected_stars,
    )
    review.tags = list(analysed.tags)
    touch(session, review, was_at=was_at)
    session.execute(delete(SearchRecord).where(SearchRecord.review_id == review.id))


def remove(session: Session, review: Review) -> None:
    touch(session, review)
    session.execute(
        delete(RoutingFix).filter_by(author_id=review.author_id, message_id=review.message_id)
    )
    session.execute(delete(Draft).filter_by(chat_id=review.chat_id, message_id=review.message_id))
    session.delete(review)
    places.drop_unused(session, [review.place_id], ~Place.confirmed)


def set_status(session: Session, status: Status, *which: ColumnElement[bool]) -> int:
    changed = update(Review).where(*which).values(status=status)
    rows = session.execute(changed.returning(Review.id, Review.place_id)).all()
    changes.log(session.connection(), ((review, place) for review, place in rows))
    return len(rows)


def from_message(session: Session, chat_id: int, message_id: int) -> Review | None:
    return session.scalar(select(Review).filter_by(chat_id=chat_id, message_id=message_id))


def published(session: Session, ids: Collection[int]) -> dict[int, Review]:
    return {r.id: r for r in session.scalars(select(Review).where(PUBLISHED, Review.id.in_(ids)))}


def all_published(session: Session) -> Iterator[Review]:
    query = select(Review).where(PUBLISHED).order_by(Review.id)
    return iter(session.scalars(query.execution_options(yield_per=500)))


def newest(
    session: Session, *which: ColumnElement[bool], skip: int = 0, limit: int | None = None
) -> list[Review]:
    order = Review.written_at.desc().nulls_last(), Review.id.desc()
    return list(
        session.scalars(select(Review).where(*which).order_by(*order).offset(skip).limit(limit))
    )


def count(session: Session, *which: ColumnElement[bool]) -> int:
    return session.scalar(select(func.count(Review.id)).where(*which)) or 0


def identities(session: Session, place_ids: Collection[int]) -> set[tuple[object, ...]]:
    """Return (id, place id, text, date) of these places' reviews, as imported and as exported."""
    known: set[tuple[object, ...]] = set()
    columns = Review.id, Review.imported_id, Review.author_id
    query = select(*columns, Review.place_id, Review.text, Review.written_at).where(
        PUBLISHED | WITHHELD
    )
    for place_id in place_ids:
        for own_id, imported_id, author_id, *rest in session.execute(
            query.filter_by(place_id=place_id)
        ):
            known.add((imported_id or str(own_id), *rest))
            if author_id is None:
                known.add((imported_id, *rest))
    return known
