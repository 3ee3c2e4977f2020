"""Stores a large import in short transactions, unseen, and then publishes it in one.

A single long transaction would hold up every reply, and keep the whole import in memory.
"""

import uuid
from collections.abc import Collection, Sequence
from datetime import timedelta

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from storage import reviews
from storage.database import Database
from storage.schema import Review, SearchRecord, Status, Tag, now

ABANDONED_AFTER = timedelta(days=1)  # by a process that was killed
_PREFIX = "staged "


class Stage:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._status = f"{_PREFIX}{now():%Y%m%d%H%M%S} {uuid.uuid4().hex[:8]}"
        self.ids: list[int] = []
        abandoned = Review.status.between(
            _PREFIX, f"{_PREFIX}{now() - ABANDONED_AFTER:%Y%m%d%H%M%S}"
        )
        with database.connect() as connection:
            connection.execute(delete(Review).where(abandoned))

    def add(self, batch: Sequence[tuple[Review, tuple[bytes, bytes]]], record_version: str) -> None:
        """Take unsaved reviews, each with its search record."""
        latest = (
            select(Review.id)
            .where(Review.id > (self.ids or [0])[-1])
            .filter_by(status=self._status)
        )
        rows = [review.values() | {"status": self._status} for review, _ in batch]
        with self._database.connect() as connection:
            connection.execute(insert(Review), rows)
            ids = connection.scalars(latest.order_by(Review.id)).all()
            tags, records = [], []
            for id_, (review, (sentences, terms)) in zip(ids, batch, strict=True):
                tags += [tag.values() | {"review_id": id_} for tag in review.tags]
                records.append(
                    {
                        "review_id": id_,
                        "version": record_version,
                        "sentences": sentences,
                        "terms": terms,
                    }
                )
            connection.execute(insert(SearchRecord), records)
            if tags:
                connection.execute(insert(Tag), tags)
        self.ids += ids

    def publish(self, session: Session, *, but_for: Collection[int]) -> int:
        for id_ in but_for:
            session.execute(delete(Review).filter_by(id=id_))
        return reviews.set_status(session, Status.PUBLISHED, Review.status == self._status)

    def discard(self, session: Session) -> None:
        session.execute(delete(Review).filter_by(status=self._status))
