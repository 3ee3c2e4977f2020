"""Reads lines from the keyboard or a pipe, and has the bot answer each."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import suppress

from rich.console import Console

from bot.app import App
from bot.delivery.dispatch import Dispatcher
from bot.delivery.terminal import PERSON_ID, Terminal
from bot.settings import Settings
from bot.views.wording import LONGEST_MESSAGE
from storage.files.values import storable


def as_owner(settings: Settings) -> Settings:
    """Whoever has the terminal has the database anyway."""
    return settings.model_copy(update={"owners": frozenset([PERSON_ID])})


def converse(app: App) -> None:
    terminal = Terminal(Console(highlight=False))
    dispatcher = Dispatcher(app, terminal.bot, inbox=None, throttle=None)
    app.indexer.start()

    async def exchange(line: str) -> None:
        await terminal.bot.initialize()
        await dispatcher.accept([terminal.update_for(line)])
        await dispatcher.drain()

    with asyncio.Runner() as runner, suppress(EOFError, KeyboardInterrupt):
        for line in _lines():
            if line in ("/quit", "/exit"):
                break
            if len(line) > LONGEST_MESSAGE:
                print(f"A message can have {LONGEST_MESSAGE:,} characters at most.\n")
            elif line:
                runner.run(exchange(line))


def _lines() -> Iterator[str]:
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401 (importing it gives `input` line editing)
        while True:
            yield storable(input("› ")).strip()
    for piped in sys.stdin.buffer:
        line = storable(piped.decode("utf-8-sig", "replace")).strip()
        print(f"› {line}", flush=True)
        yield line
