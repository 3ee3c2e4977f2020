"""Reading and writing reviews. Every write also goes into the change log."""

from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import ColumnElement, delete, func, select, update
from sqlalchemy.orm import Session

from storage import changes, places
from storage.schema import (
    PUBLISHED,
    WITHHELD,
    Draft,
    Place,
    Review,
    RoutingFix,
    SearchRecord,
    Status,
)


def add(session: Session, reviews: Sequence[Review]) -> None:
    session.add_all(reviews)
    session.flush()
    changes.log(session, ((review.id, review.place_id) for review in reviews))


def touch(session: Session, review: Review, *, was_at: int | None = None) -> None:
    """Announce a change to `review`, which may have moved from another place."""
    changes.log(session, ((review.id, place) for place in (review.place_id, was_at) if place))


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
    changes.log(session, ((review, place) for review, place in rows))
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
