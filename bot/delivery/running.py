"""Runs the bot on Telegram until it is told to stop."""

import asyncio
import gc
import logging
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, AsyncExitStack, suppress
from functools import partial

from filelock import FileLock, Timeout
from telegram.error import BadRequest, InvalidToken, NetworkError
from telegram.ext import ExtBot

from bot.app import App
from bot.delivery import chores, menus
from bot.delivery.client import Client
from bot.delivery.dispatch import Dispatcher
from bot.delivery.pacing import Pacer
from bot.delivery.polling import poll
from bot.delivery.replies import Bot
from bot.delivery.throttle import Throttle
from bot.errors import Refusal
from bot.handlers.routes import UPDATE_KINDS
from bot.services.models import CORES
from bot.settings import Settings
from storage.inbox import Inbox

log = logging.getLogger(__name__)

GOODBYE_SECONDS = 5  # what is unfinished by then stays in the inbox for the next start
WRONG_TOKEN = "Telegram does not accept FOODHUNTER_TOKEN. Copy it again from @BotFather (/token)."


def telegram_bot(settings: Settings) -> Bot:
    token = settings.token.get_secret_value().strip() if settings.token else ""
    if not token:
        raise Refusal(
            "No token. Send /newbot to @BotFather on Telegram, then set FOODHUNTER_TOKEN to the "
            "token it gives you. To try the bot without one: foodhunter chat --sample"
        )
    if not re.fullmatch(r"\d+:[\w-]+", token, re.ASCII):
        raise Refusal(
            "FOODHUNTER_TOKEN is not a token. One from @BotFather looks like 123456:AbC-dEf."
        )
    client, pacer = Client(), Pacer(settings.send_rate)
    url = f"{settings.api_url}/bot"
    return ExtBot(token, url, request=client, get_updates_request=client, rate_limiter=pacer)


async def run(app: App, bot: Bot) -> None:
    loop, this = asyncio.get_running_loop(), asyncio.current_task()
    assert this
    loop.set_default_executor(ThreadPoolExecutor(CORES + 6, "handler"))
    with suppress(NotImplementedError, RuntimeError):  # Windows, or not the main thread
        loop.add_signal_handler(signal.SIGTERM, this.cancel)
    try:
        await _serve(app, bot)
    except asyncio.CancelledError:
        log.info("Stopped.")
    except InvalidToken:
        raise Refusal(WRONG_TOKEN) from None
    except BadRequest as error:
        raise Refusal(f"Telegram refused the bot's set-up: {error}") from None
    except NetworkError as error:
        raise Refusal(f"Cannot reach Telegram at {app.settings.api_url}: {error}") from None
    finally:
        await bot.request.shutdown()


async def _serve(app: App, bot: Bot) -> None:
    settings = app.settings
    await asyncio.gather(bot.initialize(), asyncio.to_thread(app.models.load_all))
    gc.freeze()  # all that is loaded by now stays, and scanning it would stall replies
    shared = bool(settings.webhook_url) and not app.database.is_sqlite
    inbox = Inbox(app.database, shared=shared)
    dispatcher = Dispatcher(app, bot, inbox, Throttle())
    async with AsyncExitStack() as stack:
        if not shared:
            stack.enter_context(_sole_bot(settings))
        await dispatcher.resume()
        stack.push_async_callback(dispatcher.drain, GOODBYE_SECONDS)
        await _listen(app, bot, inbox, dispatcher, stack)
        work = [
            chores.every(2, partial(asyncio.to_thread, chores.follow_others, app)),
            chores.every(2, partial(asyncio.to_thread, app.refresher.catch_up)),
            chores.every(5, partial(chores.send_notices, app, bot)),
            chores.every(30, partial(asyncio.to_thread, app.privacy.scrub)),
            chores.every(3600, partial(asyncio.to_thread, app.privacy.expire)),
            chores.every(3600, partial(menus.publish, bot, settings.owners)),
        ]
        if not settings.webhook_url:
            work.insert(0, poll(bot, dispatcher))
        if shared:
            work.append(chores.every(3, partial(asyncio.to_thread, inbox.renew)))
            work.append(chores.every(0.5, dispatcher.resume))
        tasks = list(map(asyncio.create_task, work))
        for task in tasks:
            stack.callback(task.cancel)
        log.info("Running as @%s, with data in %s", bot.username, settings.data_dir)
        if not settings.owners:
            log.warning(
                "Nobody can moderate yet. Send the bot /id, and put yours in FOODHUNTER_OWNERS."
            )
        await asyncio.gather(*tasks)


def _sole_bot(settings: Settings) -> AbstractContextManager[object]:
    try:
        return FileLock(settings.data_dir / "bot.lock").acquire(timeout=0)
    except Timeout:
        raise Refusal(
            f"Another bot is already running on {settings.data_dir}. Stop it first."
        ) from None


async def _listen(
    app: App, bot: Bot, inbox: Inbox, dispatcher: Dispatcher, stack: AsyncExitStack
) -> None:
    settings = app.settings
    if not settings.monitor_port and not settings.webhook_url:
        return
    from bot.delivery import endpoints

    if settings.monitor_port:
        routes = endpoints.monitoring(app, inbox, dispatcher)
        await stack.enter_async_context(
            endpoints.serving(routes, settings.monitor_host, settings.monitor_port)
        )
    if settings.webhook_url:
        routes = endpoints.webhook(settings.webhook_url, bot, dispatcher)
        await stack.enter_async_context(
            endpoints.serving(routes, settings.webhook_host, settings.webhook_port)
        )
        secret = endpoints.webhook_secret(bot.token)
        await bot.set_webhook(
            settings.webhook_url, allowed_updates=UPDATE_KINDS, secret_token=secret
        )
