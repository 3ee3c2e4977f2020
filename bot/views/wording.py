"""Small pieces that many views share. People's text is shortened first and escaped after."""

import html
import re
from collections.abc import Iterable
from datetime import datetime, tzinfo
from typing import Any, Protocol

from bot.services.browsing import Page
from bot.services.directory import Place
from bot.services.ratings import Score
from bot.views.message import Button, button
from storage.tallies import Sides

LONGEST_MESSAGE = 4096
COLOURS = {"positive": "🟢", "neutral": "🟡", "negative": "🔴"}


class Labelled(Protocol):
    @property
    def label(self) -> str: ...

    @property
    def sentiment(self) -> str: ...


def shorten(text: str, limit: int) -> str:
    """Telegram counts UTF-16 units, of which an emoji has two."""
    units = text.encode("utf-16-le", "replace")
    if len(units) <= 2 * limit:
        return text
    head = units[: 2 * (limit - 1)].decode("utf-16-le", "ignore")
    whole_words = head.rpartition(" ")[0]
    return (whole_words if len(whole_words) > 0.7 * len(head) else head).rstrip() + "…"


def plain(text: str, limit: int = 120) -> str:
    return html.escape(shorten(text, limit), quote=False)


def printable(text: str) -> str:
    """A review must not be able to drive the terminal that shows it."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def without_markup(markup: str) -> str:
    return printable(html.unescape(re.sub(r"</?\w+>", "", markup)))


def fitted(markup: str) -> str:
    """Drop lines from the end until Telegram will take it. No tag may span lines."""
    while len(without_markup(markup).encode("utf-16-le")) > 2 * LONGEST_MESSAGE:
        markup = markup.rpartition("\n")[0]
    return markup


def bold(text: str, limit: int = 120) -> str:
    return f"<b>{plain(text, limit)}</b>"


def quoted(text: str, limit: int = 400) -> str:
    return f"<i>“{plain(text, limit)}”</i>"


def lines(*parts: str | None) -> str:
    """None is left out; an empty string is a blank line."""
    return "\n".join(part for part in parts if part is not None).strip()


def dotted(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))


def count(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def stars(number: int) -> str:
    return "★" * number + "☆" * (5 - number)


def heading(place: Place) -> str:
    return dotted(bold(place.name), place.canteen and plain(place.canteen))


def rating(score: Score) -> str:
    return (
        f"★ {score.mean:.1f} · {count(score.reviews, 'review')}"
        if score.people
        else "no reviews yet"
    )


def tag_line(tags: Iterable[Labelled], most: int = 12) -> str | None:
    shown = list(dict.fromkeys(f"{COLOURS[tag.sentiment]} {plain(tag.label, 48)}" for tag in tags))
    rest = [f"+{len(shown) - most} more"] if len(shown) > most else []
    return "  ".join(shown[:most] + rest) or None


def colour(sides: Sides) -> str:
    """Green or red when two in three of those who take a side agree."""
    decided = sides.positive + sides.negative
    if (
        decided
        and decided >= sides.neutral
        and 3 * max(sides.positive, sides.negative) >= 2 * decided
    ):
        return COLOURS["positive" if sides.positive > sides.negative else "negative"]
    return COLOURS["neutral"]


def tally(sides: Sides) -> str:
    parts = (sides.positive, "👍"), (sides.negative, "👎"), (sides.neutral, "😐")
    return "  ".join(f"{number:,} {sign}" for number, sign in parts if number)


def day(moment: datetime | None, zone: tzinfo) -> str | None:
    return f"{moment.astimezone(zone):%d %b %Y}".lstrip("0") if moment else None


def period(days: int) -> str:
    return f"last {count(days, 'day')}" if days else "all time"


def paging(page: Page[Any], action: str, *arguments: object) -> list[Button]:
    last = (page.total - 1) // page.size
    turns = (
        ("‹ Back", page.number - 1),
        (f"Next › ({page.number + 2}/{last + 1})", page.number + 1),
    )
    return [button(label, action, *arguments, to) for label, to in turns if 0 <= to <= last]
