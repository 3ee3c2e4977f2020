"""HTTP endpoints: Telegram's webhook, and health and metrics for the operator."""

import asyncio
import hmac
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from aiohttp import web

from bot.app import App
from bot.delivery.dispatch import DATABASE_DOWN, Dispatcher
from bot.delivery.replies import Bot
from bot.errors import Refusal
from storage.inbox import Inbox


def webhook_secret(token: str) -> str:
    """Every worker derives the same one, so there is nothing to set or to forget."""
    return hmac.new(token.encode(), b"webhook", "sha256").hexdigest()


def webhook(url: str, bot: Bot, dispatcher: Dispatcher) -> list[web.RouteDef]:
    secret = webhook_secret(bot.token).encode()

    async def receive(request: web.Request) -> web.Response:
        given = request.headers.get("X-Telegram-Bot-Api-Secret-Token", "")
        if not hmac.compare_digest(given.encode(errors="replace"), secret):
            raise web.HTTPForbidden
        try:
            update = await request.json()
        except ValueError:
            raise web.HTTPBadRequest from None
        try:
            await dispatcher.accept([update])
        except DATABASE_DOWN:
            raise web.HTTPServiceUnavailable from None  # Telegram will send it again
        return web.Response()

    return [web.post(urlsplit(url).path or "/", receive)]


def monitoring(app: App, inbox: Inbox, dispatcher: Dispatcher) -> list[web.RouteDef]:
    async def waiting() -> int:
        try:
            return await asyncio.to_thread(inbox.size)
        except DATABASE_DOWN:
            raise web.HTTPServiceUnavailable(text="the database is unavailable\n") from None

    async def health(_: web.Request) -> web.Response:
        await waiting()
        return web.Response(text="ok\n")

    async def metrics(_: web.Request) -> web.Response:
        report = dispatcher.metrics.report(await waiting(), app.indexer.trouble is None)
        return web.Response(body=report, content_type="text/plain")

    return [web.get("/health", health), web.get("/metrics", metrics)]


@asynccontextmanager
async def serving(routes: Sequence[web.RouteDef], host: str, port: int) -> AsyncIterator[None]:
    application = web.Application()
    application.add_routes(routes)
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise Refusal(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
        yield
    finally:
        await runner.cleanup()
