"""Handles updates, each person's in order and all people's at once, and loses none."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from cachetools import TTLCache
from sqlalchemy.exc import InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from telegram import Update
from telegram.error import Forbidden, TelegramError
from tenacity import AsyncRetrying, retry_if_exception_type, wait_exponential

from bot.app import App
from bot.delivery.metrics import Metrics
from bot.delivery.replies import Bot, Replier
from bot.delivery.throttle import Pass, Throttle
from bot.errors import Refusal
from bot.handlers.matching import Match, check_access, match
from bot.handlers.routes import MEMBERSHIP, Route
from bot.handlers.turn import Turn
from bot.views.message import Reply
from storage.inbox import Inbox, Item

log = logging.getLogger(__name__)

IDLE_SECONDS = 0.1
HEAD_START_SECONDS = 0.02  # most replies are on their way by then
DATABASE_DOWN = (OperationalError, InterfaceError, PoolTimeout)  # a full disk is among these


def _too_fast(_: Turn) -> None:
    raise Refusal("That's a lot at once! I'm skipping this; give me a minute, then send it again.")


_TOO_FAST = Match(Route(_too_fast, kept=False))


class Dispatcher:
    def __init__(self, app: App, bot: Bot, inbox: Inbox | None, throttle: Throttle | None) -> None:
        """The terminal has no inbox: the running bot would answer its leftovers on Telegram."""
        self._app, self._bot, self._inbox, self._throttle = app, bot, inbox, throttle
        self._last_of: dict[int, asyncio.Task[None]] = {}
        self._started: TTLCache[int, bool] = TTLCache(100_000, ttl=3600)
        self._unsafe: dict[int, Item] = {}  # being handled, and not in the inbox yet
        self._perhaps_kept: set[int] = set()
        self._keeping = asyncio.Lock()
        self._indexing: asyncio.TimerHandle | None = None
        self.metrics = Metrics()

    async def accept(self, payloads: Sequence[Any]) -> None:
        """When this returns, Telegram may be told that they arrived. If it raises, it may not.

        By then each is either answered or committed to the inbox.
        """
        await self._keep_unfinished()  # those of a call that raised go first
        arrived = [
            (*admitted, payload) for payload in payloads if (admitted := self._admit(payload))
        ]
        items = [
            Item(turn.update.update_id, turn.person_id, json.dumps(payload))
            for turn, found, payload in arrived
            if found.route.kept
        ]
        others: Collection[int] = ()
        if items and self._may_start_at_once([turn for turn, *_ in arrived]):
            self._unsafe[items[0].update_id] = items[0]
        elif items and self._inbox:
            others = await asyncio.to_thread(self._inbox.keep, items)
        mine = (each[:2] for each in arrived if each[0].update.update_id not in others)
        tasks = [task for turn, found in mine if (task := self._queue(turn, found))]
        if tasks and self._unsafe:
            await asyncio.wait(tasks, timeout=HEAD_START_SECONDS)
        await self._keep_unfinished()

    async def resume(self) -> None:
        """Handle what an earlier run, or a worker that died, left unfinished."""
        for payload in await asyncio.to_thread(self._inbox.claim) if self._inbox else ():
            update = Update.de_json(json.loads(payload), self._bot)
            self._started.pop(update.update_id, None)
            self._queue(
                Turn(self._app, update), match(update, self._bot) or Match(Route(lambda _: None))
            )

    async def drain(self, seconds: float | None = None) -> None:
        if self._last_of:
            await asyncio.wait(self._last_of.values(), timeout=seconds)
        if self._indexing:
            self._indexing.cancel()

    def _may_start_at_once(self, turns: Sequence[Turn]) -> bool:
        """A commit would get in the way of the reply to a lone message, so it is put off.

        It must come first where the inbox orders updates (several, or several workers), and for
        a tap, which may be the one that erases its own row with the rest of a person's data.
        """
        is_lone_message = len(turns) == 1 and turns[0].update.message is not None
        return is_lone_message and self._inbox is not None and not self._inbox.shared

    async def _keep_unfinished(self) -> None:
        async with self._keeping:
            if self._inbox and (items := list(self._unsafe.values())):
                ids = [item.update_id for item in items]
                self._started.update(dict.fromkeys(ids, True))  # however long an outage lasts
                self._perhaps_kept.update(ids)  # a commit can fail after it has been made
                await asyncio.to_thread(self._inbox.keep, items)
                for update_id in ids:
                    del self._unsafe[update_id]

    async def _finish(self, update_id: int) -> None:
        async with self._keeping:  # or it could leave the inbox before it has got there
            is_kept = self._unsafe.pop(update_id, None) is None or update_id in self._perhaps_kept
            self._perhaps_kept.discard(update_id)
        if is_kept and self._inbox:
            await _when_database_is_up(partial(asyncio.to_thread, self._inbox.finish, update_id))

    def _admit(self, payload: Any) -> tuple[Turn, Match] | None:
        try:
            update = Update.de_json(payload, self._bot)
            found = match(update, self._bot)
        except Exception as error:  # one update that cannot be read must not stop the rest
            log.error("Skipped an update that could not be read (%s).", type(error).__name__)
            return None
        if found is None or update.update_id in self._started:
            return None
        turn = Turn(self._app, update)
        exempt = (
            update.inline_query
            or found.route is MEMBERSHIP
            or (turn.is_edit and not found.route.kept)
        )
        if self._throttle and not exempt and turn.person_id not in self._app.settings.owners:
            sent_at = update.message.date.timestamp() if update.message else time.time()
            verdict = self._throttle.admit(turn.person_id, update.update_id, sent_at)
            if verdict is not Pass.YES:
                return (turn, _TOO_FAST) if verdict is Pass.WARN else None
        return turn, found

    def _queue(self, turn: Turn, found: Match) -> asyncio.Task[None] | None:
        person, update_id = turn.person_id, turn.update.update_id
        if update_id in self._started:
            return None
        self._started[update_id] = True
        task = asyncio.create_task(self._run(turn, found, self._last_of.get(person)))
        self._last_of[person] = task
        task.add_done_callback(
            lambda _: self._last_of.get(person) is task and self._last_of.pop(person)
        )
        return task

    async def _run(self, turn: Turn, found: Match, after: asyncio.Task[None] | None) -> None:
        began = time.perf_counter()
        if after:
            await asyncio.wait([after])
        turn = replace(turn, began=time.monotonic())
        replier, outcome = Replier(self._bot, turn), "done"
        try:
            try:
                await _when_database_is_up(partial(self._handle, turn, found, replier))
            except Refusal as refusal:
                outcome = "refused"
                await replier.refuse(str(refusal))
            except TelegramError:
                raise
            except Exception:
                outcome = "failed"
                log.exception("Update %d failed.", turn.update.update_id)
                await replier.refuse("Sorry, something went wrong on my side. Please try again.")
        except TelegramError as error:
            outcome = "undelivered"
            level = logging.DEBUG if isinstance(error, Forbidden) else logging.WARNING
            log.log(level, "Could not reply to update %d: %s", turn.update.update_id, error)
        await replier.stop_spinner()
        self.metrics.handled(outcome, time.perf_counter() - began)
        if found.route.kept:
            await self._finish(turn.update.update_id)
        self._index_when_idle()

    async def _handle(self, turn: Turn, found: Match, replier: Replier) -> None:
        await check_access(found.route.who, turn, self._bot)
        replies = islice(_replies(turn, found), replier.sent, None)  # this may be a second try
        while (reply := await asyncio.to_thread(next, replies, None)) is not None:
            await replier.send(reply)

    def _index_when_idle(self) -> None:
        """A question would wait for indexing, and in a rush one pass serves many reviews."""
        if self._indexing:
            self._indexing.cancel()
        self._indexing = asyncio.get_running_loop().call_later(
            IDLE_SECONDS, self._app.indexer.start
        )


def _replies(turn: Turn, found: Match) -> Iterator[Reply]:
    result = found.route.handler(turn, *found.arguments)
    if isinstance(result, Iterator):
        yield from result
    elif result is not None:
        yield result


async def _when_database_is_up(work: Callable[[], Awaitable[None]]) -> None:
    """Handlers can be run twice, since a crash would do the same."""
    async for attempt in AsyncRetrying(
        retry=retry_if_exception_type(DATABASE_DOWN),
        wait=wait_exponential(0.5, max=15),
        before_sleep=lambda _: log.warning("The database is unavailable; trying again."),
    ):
        with attempt:
            await work()
