"""What a view returns. `bot.delivery.replies` turns it into Bot API calls."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

NEW_MESSAGE = "+"  # a button whose data starts with this leaves its own message as it is
PROMPT = "✏️"  # opens each message that asks for a typed reply, so the reply can be recognised


class Button(NamedTuple):
    label: str
    data: str


Keyboard = Sequence[Sequence[Button]]


class Attachment(NamedTuple):
    name: str
    content: bytes


@dataclass(frozen=True)
class View:
    """After a tap it replaces the message that was tapped; otherwise it is a reply."""

    text: str  # Telegram's HTML
    keyboard: Keyboard = ()
    attachment: Attachment | None = None
    to: int | None = None  # another chat

    @property
    def is_prompt(self) -> bool:
        return self.text.startswith(PROMPT)


class Toast(NamedTuple):
    """A brief plain-text notice after a tap."""

    text: str


class Article(NamedTuple):
    title: str
    description: str
    text: str


class InlineResults(NamedTuple):
    articles: Sequence[Article]


Reply = View | Toast | InlineResults


def button(label: str, action: str, *arguments: object, new_message: bool = False) -> Button:
    data = ":".join(map(str, (action, *arguments)))
    return Button(label, NEW_MESSAGE * new_message + data)


def rows_of(buttons: Sequence[Button], width: int) -> list[list[Button]]:
    return [list(buttons[at : at + width]) for at in range(0, len(buttons), width)]
