"""What each chat has asked to be sent."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import tzinfo
from typing import NamedTuple

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from bot.services.directory import DirectoryCache, Place
from bot.services.schedules import Schedule
from storage.database import Database
from storage.schema import Follow, Subscription, now


class Audience(NamedTuple):
    chat_id: int
    thread_id: int = 0  # a forum's topic


class Plan(NamedTuple):
    schedule: Schedule | None
    follows: list[Place]  # none is the whole campus
    alerts: bool


class Subscriptions:
    def __init__(self, database: Database, directory: DirectoryCache, zone: tzinfo) -> None:
        self._database, self._directory, self._zone = database, directory, zone

    def plan(self, audience: Audience) -> Plan:
        with self._database.read() as session:
            row = _find(session, audience)
        return self.plan_of(row) if row else Plan(None, [], False)

    def plan_of(self, row: Subscription) -> Plan:
        places = self._directory.current().places
        follows = [places[f.place_id] for f in row.follows if f.place_id in places]
        return Plan(
            None if row.minute is None else Schedule(row.weekday, row.minute), follows, row.alerts
        )

    def schedule(self, audience: Audience, schedule: Schedule | None) -> None:
        with self._changing(audience) as row:
            row.weekday, row.minute = schedule or (None, None)
            row.due_at = schedule and schedule.next_after(now(), self._zone)
            if schedule is None:
                row.covered_until = None
            elif row.due_at and row.covered_until is None:
                row.covered_until = row.due_at - schedule.period

    def follow(self, audience: Audience, place: Place, following: bool) -> None:
        with self._changing(audience) as row:
            if (place.id in [follow.place_id for follow in row.follows]) != following:
                others = [follow for follow in row.follows if follow.place_id != place.id]
                row.follows = [*others, Follow(place_id=place.id)] if following else others

    def want_alerts(self, audience: Audience, wanted: bool) -> None:
        with self._changing(audience) as row:
            row.alerts = wanted

    def move(self, chat_id: int, new_chat_id: int) -> None:
        """A group's id changes when it becomes a supergroup."""
        with self._database.write() as session:
            taken = list(
                session.scalars(select(Subscription.thread_id).filter_by(chat_id=new_chat_id))
            )
            old = Subscription.chat_id == chat_id
            session.execute(delete(Subscription).where(old, Subscription.thread_id.in_(taken)))
            session.execute(update(Subscription).where(old).values(chat_id=new_chat_id))

    def drop(self, chat_id: int, thread_id: int | None = None) -> None:
        """Forget one topic's subscription, or all of the chat's."""
        topic = {} if thread_id is None else {"thread_id": thread_id}
        with self._database.write() as session:
            session.execute(delete(Subscription).filter_by(chat_id=chat_id, **topic))

    @contextmanager
    def _changing(self, audience: Audience) -> Iterator[Subscription]:
        with self._database.write() as session:
            row = _find(session, audience) or Subscription(**audience._asdict())
            session.add(row)
            yield row


def _find(session: Session, audience: Audience) -> Subscription | None:
    return session.scalar(select(Subscription).filter_by(**audience._asdict()))
