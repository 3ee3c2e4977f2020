"""Long polling that confirms an update only once it is answered or in the inbox.

The library's own updater confirms first, so a crash would lose what it had not yet handled.
"""

import asyncio
import logging
import time
import warnings

from telegram.error import Conflict, InvalidToken, TelegramError

from bot.delivery.dispatch import DATABASE_DOWN, Dispatcher
from bot.delivery.replies import Bot
from bot.errors import Refusal
from bot.handlers.routes import UPDATE_KINDS

log = logging.getLogger(__name__)

POLL_SECONDS = 25
NEWCOMER_SECONDS = 60
RIVAL = "Another program is polling with this token. Stop it, or use another token."


async def poll(bot: Bot, dispatcher: Dispatcher) -> None:
    # `get_updates` would fail a whole batch, for ever, over one update that it cannot parse.
    warnings.filterwarnings("ignore", "Please use 'Bot.getUpdates'")
    await bot.delete_webhook()
    offset, failures, conflicts, began = None, 0, 0, time.monotonic()
    while True:
        try:
            request = {"offset": offset, "timeout": POLL_SECONDS, "allowed_updates": UPDATE_KINDS}
            updates = await bot.do_api_request(
                "getUpdates", request, read_timeout=POLL_SECONDS + 10
            )
            await dispatcher.accept(updates)
        except InvalidToken:
            raise
        except Conflict:
            # Each of two pollers sees the other's conflicts. The newcomer is the one to leave.
            conflicts += 1
            if conflicts >= 3 and time.monotonic() - began < NEWCOMER_SECONDS:
                raise Refusal(RIVAL) from None
            log.warning(RIVAL)
            await asyncio.sleep(2)
        except (TelegramError, *DATABASE_DOWN) as error:
            failures += 1
            cause = error if isinstance(error, TelegramError) else "the database is unavailable"
            log.warning("Cannot take updates (%s). Telegram keeps them meanwhile.", cause)
            await asyncio.sleep(min(0.25 * 2 ** min(failures, 6), 15))
        else:
            # Ids restart at random after a quiet week, so an old offset is never kept.
            offset, failures = updates[-1]["update_id"] + 1 if updates else None, 0
