"""What is kept about a person, and its removal."""

from datetime import datetime

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from storage import changes, places
from storage.schema import (
    Draft,
    InboxItem,
    Place,
    Question,
    Report,
    Review,
    RoutingFix,
    Subscription,
    Vote,
)

# Every column that can hold a person's id, but for the inbox and the ban list.
PERSONAL_COLUMNS = (
    Review.author_id,
    Draft.author_id,
    Question.asker_id,
    Vote.voter_id,
    Vote.asker_id,
    RoutingFix.author_id,
    Report.reporter_id,
    Subscription.chat_id,  # a private chat's id is its person's
)


def erase(session: Session, person_id: int) -> None:
    """Start a new epoch too, which has every index rebuilt and the database's files scrubbed."""
    reviewed = set(session.scalars(select(Review.place_id).filter_by(author_id=person_id)))
    # Their oldest update is this request. Later ones have yet to be answered.
    this = select(func.min(InboxItem.id)).filter_by(person_id=person_id).scalar_subquery()
    session.execute(delete(InboxItem).where(InboxItem.id == this))
    for column in PERSONAL_COLUMNS:
        session.execute(delete(column.class_).where(column == person_id))
    places.drop_unused(session, reviewed, ~Place.confirmed)
    changes.start_epoch(session)


def expire(session: Session, before: datetime) -> None:
    session.execute(delete(Draft).where(Draft.created_at < before))
    session.execute(delete(Question).where(Question.created_at < before))
