"""A Bot API server on loopback that refuses what Telegram refuses, and the people who use it."""

import asyncio
import itertools
import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from html.parser import HTMLParser

from aiohttp import web

TOKEN = "7000001:test-token-that-opens-nothing-at-all"
ME = {"id": 7000001, "is_bot": True, "first_name": "Hunter", "username": "hunter_test_bot"}
TAGS = {"b", "i", "u", "s", "a", "code", "pre", "blockquote"}


class Rejected(Exception):
    def __init__(self, status, description, **parameters):
        self.status, self.description, self.parameters = status, description, parameters


class Markup(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.open, self.text = [], ""
        if re.search(r"<(?!/?\w+[ >])", source):
            raise Rejected(400, "Bad Request: can't parse entities: stray <")
        self.feed(source)
        self.close()
        if self.open:
            raise Rejected(400, "Bad Request: can't parse entities: unclosed tag")

    def handle_starttag(self, tag, attrs):
        if tag not in TAGS:
            raise Rejected(400, f"Bad Request: can't parse entities: unsupported tag {tag}")
        self.open.append(tag)

    def handle_endtag(self, tag):
        if not self.open or self.open.pop() != tag:
            raise Rejected(400, "Bad Request: can't parse entities: unmatched end tag")

    def handle_data(self, data):
        self.text += data


def visible(source, parameters, limit):
    text = Markup(source).text if parameters.get("parse_mode") == "HTML" else source
    if not text.strip() or len(text.encode("utf-16-le")) > 2 * limit:
        raise Rejected(400, "Bad Request: text is empty or too long")
    return text


@dataclass
class Sent:
    """A call that the bot made and the server accepted."""

    method: str
    parameters: dict
    text: str = ""
    message: dict | None = None

    @property
    def chat(self):
        return int(self.parameters.get("chat_id", 0))

    @property
    def buttons(self):
        rows = self.parameters.get("reply_markup", {}).get("inline_keyboard", [])
        return {button["text"]: button["callback_data"] for row in rows for button in row}

    def data(self, label):
        found = [data for text, data in self.buttons.items() if label in text]
        assert found, f"no {label!r} in {list(self.buttons)}"
        return found[0]


class Telegram:
    def __init__(self):
        self.sent, self.faults, self.mistakes = [], [], []
        self.unconfirmed, self.admins, self.refusing = [], set(), {}
        self.polled, self.rival_polls, self.webhook = asyncio.Event(), False, None
        self.numbers, self._screens = itertools.count(100), {}
        self._news = asyncio.Condition()

    async def __aenter__(self):
        application = web.Application()
        application.router.add_post("/bot{token}/{method}", self._serve)
        self._runner = web.AppRunner(application, shutdown_timeout=0.01, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def person(self, person_id=None, chat=None, **extra):
        return Person(self, person_id or 6_000_000_000 + next(self.numbers), chat, extra)

    async def push(self, **content):
        async with self._news:
            self.unconfirmed.append({"update_id": next(self.numbers), **content})
            self._news.notify_all()

    async def next(self, wanted, since=0, seconds=60):
        """Wait for a call that `wanted` accepts."""
        async with asyncio.timeout(seconds), self._news:
            return await self._news.wait_for(lambda: next(filter(wanted, self.sent[since:]), None))

    def said_to(self, chat):
        return [call for call in self.sent if call.chat == chat and call.text]

    async def _serve(self, request):
        method = request.match_info["method"]
        if request.content_type == "application/json":
            parameters = await request.json()
        else:
            parameters = {
                name: value.file.read() if isinstance(value, web.FileField) else value
                for name, value in (await request.post()).items()
            }
        try:
            if request.match_info["token"] != TOKEN:
                raise Rejected(401, "Unauthorized")
            if method == "getUpdates":
                return web.json_response({"ok": True, "result": await self._updates(parameters)})
            call = Sent(method, parameters)
            result = self._perform(call)
        except Rejected as refusal:
            expected = "not modified" in refusal.description or refusal in self.refusing.values()
            if refusal.status == 400 and not expected:
                self.mistakes.append(f"{method}: {refusal.description}")
            body = {
                "ok": False,
                "description": refusal.description,
                "parameters": refusal.parameters,
            }
            return web.json_response(body, status=refusal.status)
        async with self._news:
            self.sent.append(call)
            self._news.notify_all()
        return web.json_response({"ok": True, "result": result})

    async def _updates(self, parameters):
        if self.rival_polls:
            raise Rejected(409, "Conflict: terminated by other getUpdates request")
        assert parameters["allowed_updates"]
        offset = parameters.get("offset", 0)
        self.unconfirmed = [update for update in self.unconfirmed if update["update_id"] >= offset]
        self.polled.set()
        with suppress(TimeoutError):
            async with asyncio.timeout(float(parameters["timeout"])), self._news:
                await self._news.wait_for(lambda: self.unconfirmed)
        return self.unconfirmed[:100]

    def _perform(self, call):
        given = call.parameters
        if call.method.startswith(("send", "edit")):
            return self._show(call)
        if call.method == "getMe":
            return ME
        if call.method == "getChatMember":
            user = {"id": given["user_id"], "is_bot": False, "first_name": "A"}
            if (call.chat, given["user_id"]) in self.admins:
                return {"status": "creator", "user": user, "is_anonymous": False}
            return {"status": "member", "user": user}
        if call.method == "setWebhook":
            self.webhook = given
        if call.method == "answerCallbackQuery" and "text" in given:
            call.text = visible(given["text"], {}, 200)
        if call.method == "answerInlineQuery":
            contents = [result["input_message_content"] for result in given["results"]]
            call.text = "\n\n".join(visible(c["message_text"], c, 4096) for c in contents)
        if given.get("drop_pending_updates"):
            raise Rejected(400, "This double never lets updates be dropped")
        return True

    def _show(self, call):
        given = call.parameters
        if refusal := self.refusing.get(call.chat):
            raise refusal
        if self.faults:
            raise self.faults.pop(0)
        field, limit = ("text", 4096) if "text" in given else ("caption", 1024)
        call.text = visible(given[field], given, limit)
        if len(call.buttons) > 100 or any(len(d.encode()) > 64 for d in call.buttons.values()):
            raise Rejected(400, "Bad Request: BUTTON_DATA_INVALID")
        number, screen = given.get("message_id") or next(self.numbers), (given[field], call.buttons)
        if self._screens.get(number) == screen:
            raise Rejected(400, "Bad Request: message is not modified")
        self._screens[number] = screen
        call.message = {"message_id": number, "date": 1, "chat": chat_of(call.chat), "from": ME}
        call.message[field] = call.text
        return json.loads(json.dumps(call.message))


def chat_of(chat):
    return {"id": chat, "type": "private" if chat > 0 else "supergroup"}


class Person:
    def __init__(self, telegram, person_id, chat, extra):
        self.telegram, self.id, self.chat, self.extra = (
            telegram,
            person_id,
            chat or person_id,
            extra,
        )
        self.user = {"id": person_id, "is_bot": False, "first_name": "Pat", "username": "pat_eats"}
        self.last = None

    def message(self, text=None, field="text", **extra):
        message = {"message_id": next(self.telegram.numbers), "date": int(time.time())}
        message |= {"from": self.user, "chat": chat_of(self.chat), **self.extra, **extra}
        if text is not None:
            message[field] = text
            if command := re.match(r"/[\w@]+", text):
                entity = {"type": "bot_command", "offset": 0, "length": command.end()}
                message["entities" if field == "text" else "caption_entities"] = [entity]
        return message

    async def post(self, text=None, **extra):
        """Send without waiting for a reply."""
        self.last = self.message(text, **extra)
        await self.telegram.push(message=self.last)
        return self.last

    async def say(self, text=None, **extra):
        since = len(self.telegram.sent)
        await self.post(text, **extra)
        return await self._reply(since)

    async def edit(self, message, text):
        since, edited = (
            len(self.telegram.sent),
            self.message(text, message_id=message["message_id"]),
        )
        await self.telegram.push(edited_message=edited | {"edit_date": int(time.time())})
        return await self._reply(since)

    async def tap(self, shown, label=None, data=None):
        """Return the message that the tap brought, or else the answer to the tap."""
        since, tap_id = len(self.telegram.sent), str(next(self.telegram.numbers))
        tap = {"id": tap_id, "from": self.user, "chat_instance": "1", "message": shown.message}
        await self.telegram.push(callback_query=tap | {"data": data or shown.data(label)})
        done = await self.telegram.next(lambda c: c.parameters.get("callback_query_id") == tap_id)
        return next(
            (c for c in self.telegram.sent[since:] if c.message and c.chat == self.chat), done
        )

    async def inline(self, query):
        since = len(self.telegram.sent)
        asked = {"id": str(next(self.telegram.numbers)), "from": self.user, "offset": ""}
        await self.telegram.push(inline_query=asked | {"query": query})
        return await self.telegram.next(lambda call: call.method == "answerInlineQuery", since)

    async def settle(self):
        """A person's updates are handled in order, so once this is answered the rest are done."""
        since = len(self.telegram.sent)
        await self.post("/id")
        await self.telegram.next(lambda call: f"is {self.id}." in call.text, since)

    async def _reply(self, since):
        return await self.telegram.next(lambda call: call.message and call.chat == self.chat, since)
