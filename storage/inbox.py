"""Updates that Telegram may now forget, because they are safe here until handled.

A worker leases the updates it handles. One person's updates are never with two live workers,
which keeps them in order.
"""

import uuid
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import bindparam, delete, func, select, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import aliased

from storage.database import Database
from storage.schema import InboxItem, now

LEASE = timedelta(seconds=15)

_FINISH = delete(InboxItem).where(InboxItem.update_id == bindparam("update_id"))


class Item(NamedTuple):
    update_id: int
    person_id: int
    payload: str


class Inbox:
    def __init__(self, database: Database, *, shared: bool) -> None:
        """Unless it is `shared`, this is the only worker, and what others left is its own."""
        self._database, self.shared = database, shared
        self._worker = uuid.uuid4().hex
        insert = sqlite.insert if database.is_sqlite else postgresql.insert
        self._keep = insert(InboxItem).on_conflict_do_nothing()
        self._not_mine = InboxItem.worker.is_distinct_from(self._worker)

    def keep(self, items: Sequence[Item]) -> set[int]:
        """Store them, and return the update ids that must wait for another worker."""
        with self._database.connect() as connection:
            busy: set[int] = set()
            if self.shared:
                theirs = InboxItem.person_id.in_({item.person_id for item in items})
                busy = set(
                    connection.scalars(select(InboxItem.person_id).where(theirs, self._not_mine))
                )
            mine = {"worker": self._worker, "leased_until": now() + LEASE}
            waiting = {"worker": None, "leased_until": now()}
            rows = [i._asdict() | (waiting if i.person_id in busy else mine) for i in items]
            connection.execute(self._keep, rows)
        return {item.update_id for item in items if item.person_id in busy}

    def claim(self) -> list[str]:
        """Take over what no live worker has, and return its payloads in order of arrival."""
        earlier = aliased(InboxItem)
        waits = select(earlier.id).where(
            earlier.person_id == InboxItem.person_id,
            earlier.id < InboxItem.id,
            earlier.worker.is_distinct_from(self._worker),
        )
        free = select(InboxItem.id).where(self._not_mine)
        if self.shared:
            free = free.where(InboxItem.leased_until <= now(), ~waits.exists())
        taken = update(InboxItem).values(worker=self._worker, leased_until=now() + LEASE)
        taken = taken.where(InboxItem.id.in_(free.with_for_update(skip_locked=True)))
        payloads: list[str] = []
        with self._database.connect() as connection:
            while rows := connection.execute(
                taken.returning(InboxItem.id, InboxItem.payload)
            ).all():
                payloads += [row.payload for row in sorted(rows)]
        return payloads

    def renew(self) -> None:
        with self._database.connect() as connection:
            mine = update(InboxItem).filter_by(worker=self._worker)
            connection.execute(mine.values(leased_until=now() + LEASE))

    def finish(self, update_id: int) -> None:
        with self._database.connect() as connection:
            connection.execute(_FINISH, {"update_id": update_id})

    def size(self) -> int:
        with self._database.read() as session:
            return session.scalar(select(func.count(InboxItem.id))) or 0
