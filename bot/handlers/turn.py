"""What a handler is given."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from telegram import Chat, Message, Update

from bot.app import App
from bot.errors import Refusal
from bot.services.reviewing import Source
from bot.services.subscriptions import Audience
from bot.views.message import Reply

# Handlers are plain functions that run in a worker thread, so none can block the event loop.
# One that yields has each reply sent before it goes on.
Handler = Callable[..., Reply | Iterator[Reply] | None]

ANONYMOUS = frozenset((1087968824, 136817688, 777000))  # Telegram's stand-ins for chats


@dataclass(frozen=True)
class Turn:
    app: App
    update: Update
    began: float = math.inf  # on the monotonic clock, once its sender's earlier updates were done

    @property
    def message(self) -> Message:
        """The person's message or, after a tap, the bot's."""
        if self.update.effective_message is None:
            raise Refusal("That message is too old for its buttons.")
        return self.update.effective_message

    @property
    def chat(self) -> Chat:
        assert self.update.effective_chat
        return self.update.effective_chat

    @property
    def is_private(self) -> bool:
        return self.chat.type == Chat.PRIVATE

    @property
    def person_id(self) -> int:
        assert self.update.effective_user
        return self.update.effective_user.id

    @property
    def is_anonymous(self) -> bool:
        sent = self.update.message or self.update.edited_message
        return self.person_id in ANONYMOUS or bool(sent and sent.sender_chat)

    @property
    def is_edit(self) -> bool:
        return self.update.edited_message is not None

    @property
    def text(self) -> str:
        """What was typed, after the command if there is one."""
        return typed(self.message)

    @property
    def audience(self) -> Audience:
        thread = self.message.message_thread_id if self.message.is_topic_message else None
        return Audience(self.chat.id, thread or 0)

    def source(self, message_id: int | None = None) -> Source:
        return Source(self.person_id, self.chat.id, message_id or self.message.message_id)


def command_of(message: Message) -> str | None:
    """Return "/review@bot", if the text or caption opens with such a command."""
    first = next(iter(message.entities or message.caption_entities), None)
    if first is None or first.type != first.BOT_COMMAND or first.offset:
        return None
    return (message.text or message.caption or "")[: first.length]  # commands are ASCII


def typed(message: Message) -> str:
    text = (message.text or message.caption or "")[len(command_of(message) or "") :]
    return text.replace("\0", "").strip()
