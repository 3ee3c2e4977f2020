"""Finds the digests that are due, and writes them."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta, tzinfo
from functools import cache, partial
from typing import NamedTuple

from sqlalchemy import select, update

from bot.services.directory import Place
from bot.services.subscriptions import Audience, Subscriptions
from bot.services.summarising import Summarising, Summary
from storage.database import Database
from storage.schema import Subscription


class Digest(NamedTuple):
    audience: Audience
    summary: Summary
    mark_sent: Callable[[], None]


class Digests:
    def __init__(
        self,
        database: Database,
        subscriptions: Subscriptions,
        summarising: Summarising,
        zone: tzinfo,
    ) -> None:
        self._database, self._subscriptions = database, subscriptions
        self._summarising, self._zone = summarising, zone

    def due(self, moment: datetime) -> Iterator[Digest]:
        """A digest stays due until marked sent. However many were missed, one covers them all."""
        with self._database.read() as session:
            rows = session.scalars(select(Subscription).where(Subscription.due_at <= moment)).all()

        @cache  # chats that share a schedule and places share the work
        def summary(follows: Sequence[Place], start: datetime) -> Summary:
            return self._summarising.between(follows, start, moment)

        for row in rows:
            plan = self._subscriptions.plan_of(row)
            assert plan.schedule
            written = summary(tuple(plan.follows), row.covered_until or moment - timedelta(1))
            mark_sent = partial(
                self._mark, row, moment, plan.schedule.next_after(moment, self._zone)
            )
            if written.score.reviews:
                yield Digest(Audience(row.chat_id, row.thread_id), written, mark_sent)
            else:
                mark_sent()

    def _mark(self, row: Subscription, covered_until: datetime, due_at: datetime) -> None:
        unchanged = update(Subscription).filter_by(id=row.id, due_at=row.due_at)
        with self._database.write() as session:
            session.execute(unchanged.values(covered_until=covered_until, due_at=due_at))
