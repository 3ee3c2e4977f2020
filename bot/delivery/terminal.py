"""The terminal as a stand-in for Telegram, so that `chat` runs the very same handlers."""

import itertools
import json
import re
import secrets
import tempfile
import time
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.text import Text
from telegram.ext import ExtBot
from telegram.request import BaseRequest, RequestData

from bot.delivery.pacing import Pacer
from bot.delivery.replies import Bot
from bot.views.wording import printable, without_markup

PERSON_ID = 1  # no real account has this id
_PERSON = {"id": PERSON_ID, "is_bot": False, "first_name": "You"}
_BOT = {"id": 2, "is_bot": True, "first_name": "Food Hunter", "username": "foodhunter_bot"}
_CHAT = {"id": PERSON_ID, "type": "private"}
_STYLES = {"b": "bold", "i": "italic", "code": "cyan"}


class Terminal(BaseRequest):
    def __init__(self, console: Console) -> None:
        self._console = console
        # Reviews are keyed on their message's id, so one run must not reuse another's.
        self._ids = itertools.count(secrets.randbelow(2**30) + 1)
        self._buttons: list[str] = []
        self._last: dict[str, Any] = {}  # the message that has those buttons
        self._prompt: dict[str, Any] | None = None
        self.bot: Bot = ExtBot(
            "0:terminal", request=self, get_updates_request=self, rate_limiter=Pacer(0)
        )

    def update_for(self, line: str) -> dict[str, Any]:
        """A number presses that button; anything else is a message."""
        prompt, self._prompt = self._prompt, None
        if not prompt and re.fullmatch(r"[1-9][0-9]?", line) and int(line) <= len(self._buttons):
            tap = {"id": "0", "from": _PERSON, "chat_instance": "0", "message": self._last}
            content: dict[str, Any] = {
                "callback_query": tap | {"data": self._buttons[int(line) - 1]}
            }
        else:
            message = self._message(_PERSON, line) | {"reply_to_message": prompt}
            if command := re.match(r"/\w+", line, re.ASCII):
                message["entities"] = [
                    {"type": "bot_command", "offset": 0, "length": command.end()}
                ]
            content = {"message": message}
        return {"update_id": next(self._ids), **content}

    @property
    def read_timeout(self) -> None:
        return None

    async def initialize(self) -> None:
        """There is no connection to open."""

    async def shutdown(self) -> None:
        """Or to close."""

    async def do_request(
        self, url: str, method: str, request_data: RequestData | None = None, *_: Any, **__: Any
    ) -> tuple[int, bytes]:
        action, result = url.rpartition("/")[2], _BOT
        if request_data and action.startswith(("send", "edit")):
            result = self._show(request_data)
        elif request_data and (notice := request_data.parameters.get("text")):
            self._print(Text(printable(str(notice))))
        return 200, json.dumps({"ok": True, "result": result}).encode()

    def _show(self, data: RequestData) -> dict[str, Any]:
        given: dict[str, Any] = data.parameters
        text = _styled(given.get("text") or given.get("caption", ""))
        message = self._message(_BOT, text.plain)
        for name, content, _ in data.multipart_data.values():
            file = Path(tempfile.mkdtemp(prefix="foodhunter-")) / name
            file.write_bytes(content if isinstance(content, bytes) else content.read())
            text.append(f"\nSaved as {file}", "dim")
        markup = given.get("reply_markup", {})
        self._prompt = message if markup.get("force_reply") else None
        if "text" in given:  # a chart follows its summary, whose buttons stay in use
            self._buttons, self._last = [], message
        for row in markup.get("inline_keyboard", ()):
            text.append("\n")
            for button in row:
                self._buttons.append(button["callback_data"])
                text.append(f"[{len(self._buttons)}]", "reverse")
                label = printable(button["text"])
                text.append(f" {label}{'★' * label.isdigit()}  ")
        self._print(text)
        return message

    def _message(self, sender: dict[str, Any], text: str) -> dict[str, Any]:
        return {
            "message_id": next(self._ids),
            "date": int(time.time()),
            "chat": _CHAT,
            "from": sender,
            "text": text,
        }

    def _print(self, text: Text) -> None:
        if self._console.is_terminal:
            self._console.print(Padding(text, (0, 0, 1, 2), expand=False))
        else:
            self._console.print(text + "\n", soft_wrap=True)


def _styled(markup: str) -> Text:
    text, style = Text(), ""
    for part in re.split(r"(</?\w+>)", markup):
        if part.startswith("<"):
            style = _STYLES.get(part[1:-1], "")
        else:
            text.append(without_markup(part), style)
    return text
