"""The `foodhunter` command, run as an operator runs it."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager, suppress

from tests.conftest import NOWHERE
from tests.telegram_double import TOKEN

COMMAND = sys.executable, "-m", "scripts"


class Installation:
    def __init__(self, folder, **settings):
        self.folder, self.log = folder, folder / "bot.log"
        self.settings = {
            "data_dir": folder / "data",
            "token": TOKEN,
            "api_url": NOWHERE,
            "send_rate": 0,
        }
        self.settings |= {"timezone": "Asia/Singapore", **settings}

    def environment(self, **settings):
        given = self.settings | settings
        return os.environ | {
            f"FOODHUNTER_{name.upper()}": str(value) for name, value in given.items()
        }

    def attempt(self, *arguments, stdin="", env=None, **settings):
        return subprocess.run(
            [*COMMAND, *map(str, arguments)],
            env=self.environment(**settings) | (env or {}),
            cwd=self.folder,
            input=stdin,
            capture_output=True,
            text=True,
        )

    def call(self, *arguments, **options):
        done = self.attempt(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def refusal(self, *arguments, **options):
        done = self.attempt(*arguments, **options)
        assert done.returncode != 0
        assert "Traceback" not in done.stderr
        return done.stderr

    def rows(self, *arguments):
        return [json.loads(line) for line in self.call(*arguments).splitlines()]

    @asynccontextmanager
    async def running(self, telegram, **settings):
        """Leaving kills the bot without warning."""
        since = len(telegram.sent)
        with self.log.open("ab") as log:
            environment = self.environment(api_url=telegram.url, **settings)
            process = await asyncio.create_subprocess_exec(
                *COMMAND, "run", env=environment, cwd=self.folder, stderr=log
            )
        try:
            await telegram.next(lambda call: call.method == "setMyCommands", since)
            yield process
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()


async def eventually(check, seconds=90):
    async with asyncio.timeout(seconds):
        while not await asyncio.to_thread(check):
            await asyncio.sleep(0.1)
