"""Turns what a handler returns into Bot API calls."""

from contextlib import suppress
from typing import Any

from telegram import (
    ForceReply,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    InlineQueryResultArticle,
    InputTextMessageContent,
    LinkPreviewOptions,
    ReplyParameters,
)
from telegram.constants import ParseMode
from telegram.error import BadRequest, Forbidden, TelegramError
from telegram.ext import ExtBot

from bot.handlers.turn import Turn
from bot.services.subscriptions import Audience
from bot.views.message import NEW_MESSAGE, InlineResults, Reply, Toast, View
from bot.views.wording import plain, shorten

Bot = ExtBot[float]

# Reviews may hold links, and a preview would let them put a picture in everyone's chat.
_TEXT: dict[str, Any] = {
    "parse_mode": ParseMode.HTML,
    "link_preview_options": LinkPreviewOptions(is_disabled=True),
}


async def post(bot: Bot, audience: Audience, view: View, **options: Any) -> None:
    options |= {"message_thread_id": audience.thread_id or None, "reply_markup": _keyboard(view)}
    if view.is_prompt:
        options["reply_markup"] = ForceReply(selective=audience.chat_id < 0)
    if view.attachment is None:
        await bot.send_message(audience.chat_id, view.text, **_TEXT, **options)
        return
    name, content = view.attachment
    send = bot.send_photo if name.endswith(".png") else bot.send_document
    await send(
        audience.chat_id, content, view.text, filename=name, parse_mode=ParseMode.HTML, **options
    )


class Replier:
    """Sends the replies to one update."""

    def __init__(self, bot: Bot, turn: Turn) -> None:
        self._bot, self._turn = bot, turn
        self._tap = turn.update.callback_query  # until it has been answered
        self._may_edit = bool(self._tap and not (self._tap.data or "").startswith(NEW_MESSAGE))
        self.sent = 0

    async def send(self, reply: Reply) -> None:
        if isinstance(reply, InlineResults):
            await self._offer(reply)
        elif isinstance(reply, Toast):
            await self.stop_spinner(reply.text)
        elif reply.to:
            with suppress(Forbidden, BadRequest):  # they have never opened a chat with the bot
                await post(self._bot, Audience(reply.to), reply)
        else:
            if not await self._edit(reply):
                await post(self._bot, self._turn.audience, reply, reply_parameters=self._quote())
            await self.stop_spinner()
        self.sent += 1

    async def refuse(self, reason: str) -> None:
        if self._tap:
            await self.stop_spinner(reason, alert=True)
        elif self._turn.update.inline_query:
            await self._offer(InlineResults([]))
        elif self._turn.update.message or self._turn.update.edited_message:
            await self.send(View(plain(reason, 2000)))

    async def stop_spinner(self, text: str = "", *, alert: bool = False) -> None:
        tap, self._tap = self._tap, None
        if tap:
            with suppress(TelegramError):  # after a restart, the tap is too old to answer
                await self._bot.answer_callback_query(tap.id, shorten(text, 200) or None, alert)

    async def _edit(self, view: View) -> bool:
        if not self._may_edit or view.attachment or view.is_prompt:
            return False
        self._may_edit, turn = False, self._turn
        assert turn.update.callback_query and turn.update.callback_query.message
        tapped = turn.update.callback_query.message.message_id
        try:
            await self._bot.edit_message_text(
                view.text, turn.chat.id, tapped, reply_markup=_keyboard(view), **_TEXT
            )
        except BadRequest as error:
            return "not modified" in error.message  # a double tap; otherwise the message is gone
        return True

    def _quote(self) -> ReplyParameters | None:
        """In a group a reply shows whom it is for, and only they are prompted to answer it."""
        if self._turn.is_private:
            return None
        message = self._turn.message
        theirs = message.reply_to_message if self._turn.update.callback_query else message
        if theirs is None:
            return None
        return ReplyParameters(theirs.message_id, allow_sending_without_reply=True)

    async def _offer(self, results: InlineResults) -> None:
        assert self._turn.update.inline_query
        articles = [
            InlineQueryResultArticle(
                str(number), title, InputTextMessageContent(text, **_TEXT), description=description
            )
            for number, (title, description, text) in enumerate(results.articles)
        ]
        # Telegram would otherwise keep showing a deleted review for five minutes.
        await self._bot.answer_inline_query(
            self._turn.update.inline_query.id, articles, cache_time=0
        )


def _keyboard(view: View) -> InlineKeyboardMarkup | None:
    rows = [
        [InlineKeyboardButton(b.label, callback_data=b.data) for b in row]
        for row in view.keyboard
        if row
    ]
    return InlineKeyboardMarkup(rows) if rows else None
