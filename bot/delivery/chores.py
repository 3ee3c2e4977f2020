"""What the bot does unasked: digests, alerts and upkeep."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack

from telegram.error import BadRequest, ChatMigrated, Forbidden, TelegramError

from bot.app import App
from bot.delivery.replies import Bot, post
from bot.services.subscriptions import Audience
from bot.views import summaries
from bot.views.message import View
from storage.schema import now

log = logging.getLogger(__name__)

SENDERS = 4  # few, so that replies never queue behind a thousand digests
TRY_FOR_SECONDS = 20  # then it stays due, and the other chats get their turn

Notice = tuple[Audience, View, Callable[[], None]]


async def every(seconds: float, chore: Callable[[], Awaitable[object]]) -> None:
    failing = False
    while True:
        try:
            await chore()
            failing = False
        except Exception:
            if not failing:
                log.exception("A background task failed. It will keep trying.")
            failing = True
        await asyncio.sleep(seconds)


def follow_others(app: App) -> None:
    """Take up what other processes have done: imports, promotions, a mended Solr."""
    app.models.follow_promotions()
    app.indexer.start().result()


async def send_notices(app: App, bot: Bot) -> None:
    with ExitStack() as stack:
        if not await asyncio.to_thread(stack.enter_context, app.database.sole_turn()):
            return
        notices, reading = _due(app), asyncio.Lock()

        async def sender() -> None:
            while True:
                async with reading:
                    notice = await asyncio.to_thread(next, notices, None)
                if notice is None:
                    return
                audience, view, mark_sent = notice
                if await _deliver(app, bot, audience, view):
                    await asyncio.to_thread(mark_sent)

        async with asyncio.TaskGroup() as senders:
            for _ in range(SENDERS):
                senders.create_task(sender())


def _due(app: App) -> Iterator[Notice]:
    for trouble in app.alerts.due(now()):
        yield trouble.audience, summaries.alert(trouble), trouble.mark_sent
    for digest in app.digests.due(now()):
        yield digest.audience, summaries.digest(digest.summary), digest.mark_sent


async def _deliver(app: App, bot: Bot, audience: Audience, view: View) -> bool:
    """Return whether it is done with, or should be tried again."""
    try:
        await post(bot, audience, view, rate_limit_args=TRY_FOR_SECONDS)
    except ChatMigrated as moved:
        await asyncio.to_thread(app.subscriptions.move, audience.chat_id, moved.new_chat_id)
        return False
    except Forbidden:
        await asyncio.to_thread(app.subscriptions.drop, audience.chat_id)
    except BadRequest as error:
        # A closed topic may reopen, so only this one is skipped. A deleted one is gone for good.
        log.info("A chat refused its digest or alert: %s", error)
        if "not found" in error.message or "topic_deleted" in error.message.lower():
            await asyncio.to_thread(app.subscriptions.drop, *audience)
    except TelegramError:
        return False
    return True
