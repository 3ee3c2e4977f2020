"""What is kept about a person, and its removal."""

from datetime import datetime

from sqlalchemy import delete
from sqlalchemy.orm import Session

from storage import changes
from storage.schema import (
    Draft,
    InboxItem,
    Question,
    Report,
    Review,
    RoutingFix,
    Subscription,
    Vote,
)

# Every column that can hold a person's id, but for the ban list: erasure must not lift a ban.
PERSONAL_COLUMNS = (
    Review.author_id,
    Draft.author_id,
    Question.asker_id,
    Vote.voter_id,
    Vote.asker_id,
    RoutingFix.author_id,
    Report.reporter_id,
    InboxItem.person_id,
    Subscription.chat_id,  # a private chat's id is its person's
)


def erase(session: Session, person_id: int) -> None:
    for column in PERSONAL_COLUMNS:
        session.execute(delete(column.class_).where(column == person_id))
    changes.start_epoch(session)


def expire(session: Session, before: datetime) -> None:
    session.execute(delete(Draft).where(Draft.created_at < before))
    session.execute(delete(Question).where(Question.created_at < before))
