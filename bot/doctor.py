"""Checks each thing that the bot depends on."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

from telegram.error import InvalidToken, TelegramError

from bot.app import App
from bot.delivery.running import WRONG_TOKEN, telegram_bot
from bot.errors import Refusal
from bot.explaining import explain
from bot.services.models import LOADERS, Models, model_store
from bot.settings import Settings
from storage import reviews
from storage.inbox import Inbox

Finding = tuple[str, bool, str]  # the part, whether it passed, and what was found or what to do


def examine(settings: Settings) -> Iterator[Finding]:
    yield _check("token", lambda: asyncio.run(_token(settings)), "")
    store = model_store(settings.data_dir)
    for kind, load in LOADERS.items():
        remedy = f"Run `foodhunter models rollback {kind}`, or install Food Hunter again."
        yield _check(
            f"{kind} model", partial(_model, load, store.folder(kind), store.live(kind)), remedy
        )
    if settings.tagger == "rules":
        yield _check("rule tagger", lambda: Models(store, "rules").tags.version, "")
    with ExitStack() as stack:
        apps: list[App] = []

        def database() -> str:
            apps.append(stack.enter_context(App(settings)))
            return _database(apps[0])

        remedy = "Check FOODHUNTER_DATABASE_URL and FOODHUNTER_DATA_DIR, or restore a backup."
        yield _check("database", database, remedy)
        for app in apps:
            yield _check("indexes", partial(_indexes, app), "Then run `foodhunter reindex`.")


def _check(part: str, check: Callable[[], str], remedy: str) -> Finding:
    try:
        return part, True, check()
    except Exception as error:  # reporting whatever is wrong is the job
        return part, False, f"{explain(error) or type(error).__name__} {remedy}".strip()


async def _token(settings: Settings) -> str:
    bot = telegram_bot(settings)
    try:
        await bot.initialize()
    except InvalidToken:
        raise Refusal(WRONG_TOKEN) from None
    except TelegramError as error:
        raise Refusal(f"Cannot reach {settings.api_url} ({error}). Check the network.") from None
    finally:
        await bot.request.shutdown()
    inline = (
        ""
        if bot.bot.supports_inline_queries
        else "; for inline search, send /setinline to @BotFather"
    )
    return f"@{bot.username}{inline}"


def _model(load: Callable[..., object], folder: object, version: str) -> str:
    load(folder)
    return version


def _database(app: App) -> str:
    with app.database.read() as session:
        if (
            app.database.is_sqlite
            and session.connection().exec_driver_sql("PRAGMA quick_check").scalar() != "ok"
        ):
            raise Refusal("The database file is damaged.")
        stored = reviews.count(session)
    return f"{stored:,} reviews, {Inbox(app.database, shared=True).size()} updates waiting"


def _indexes(app: App) -> str:
    app.indexer.update_indexes()
    if trouble := app.indexer.trouble:
        raise Refusal(f"{trouble}. Start Solr, or check FOODHUNTER_SOLR_URL and the disk.")
    return "in step with the database"
