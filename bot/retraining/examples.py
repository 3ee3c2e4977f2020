"""Labelled examples for the text models, from files or from what people told the bot."""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import select

from bot.errors import Refusal
from nlp.intent import INTENTS
from nlp.training.tagged import Tagged
from storage.database import Database
from storage.files import values
from storage.files.tables import Layout, Row, read_rows
from storage.schema import PUBLISHED, Review, RoutingFix

HELD_OUT_ONE_IN = 8


class Example(NamedTuple):
    text: str
    label: Any  # stars, an intent, or the text as `Tagged`


def from_files(kind: str, files: Iterable[Path], layout: Layout | None = None) -> list[Example]:
    rows = (row for file in files for row in read_rows(file, ["text"], layout))
    examples = (checked(row, _READERS[kind]) for row in rows)
    return [example for example in examples if example.label is not None]


def from_database(kind: str, database: Database) -> list[Example]:
    """Only what people said themselves: a model would learn nothing from its own output."""
    if kind == "tags":
        raise Refusal("People do not correct tags in the chat, so tags need labelled files.")
    rated = select(Review.text, Review.author_stars).where(PUBLISHED, Review.author_stars > 0)
    fixed = select(RoutingFix.text, RoutingFix.intent).order_by(RoutingFix.text)
    with database.read() as session:
        rows = session.execute(rated.order_by(Review.id) if kind == "stars" else fixed)
        return [Example(text, label) for text, label in rows]


def is_held_out(text: str) -> bool:
    """It goes by the text alone, so a held-out row stays so as more rows come in."""
    return zlib.crc32(text.casefold().encode()) % HELD_OUT_ONE_IN == 0


def split(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    held_out = [example for example in examples if is_held_out(example.text)]
    return [example for example in examples if not is_held_out(example.text)], held_out


def checked(row: Row, read: Callable[[Mapping[str, Any]], Example]) -> Example:
    try:
        if not values.text(row.values.get("text")):
            raise ValueError("the text is blank")
        return read(row.values)
    except KeyError as missing:
        raise Refusal(f"{row.where}: {missing} is missing.") from None
    except (ValueError, TypeError, AttributeError) as problem:
        raise Refusal(f"{row.where}: {problem}.") from None


def _stars(row: Mapping[str, Any]) -> Example:
    stars = row["author_stars"] if "author_stars" in row else row["stars"]
    return Example(values.text(row["text"]), values.stars(stars))


def _tags(row: Mapping[str, Any]) -> Example:
    if "predicted_stars" in row:
        raise ValueError("an export's tags are the model's own, so it cannot learn from them")
    return Example(row["text"], Tagged.from_row(row))


def _intent(row: Mapping[str, Any]) -> Example:
    """A file of rated reviews supplies examples of reviews."""
    intent = "review" if "stars" in row and "intent" not in row else row["intent"]
    if intent not in INTENTS:
        raise ValueError(f"the intent must be one of {', '.join(INTENTS)}")
    return Example(values.text(row["text"]), intent)


_READERS = {"stars": _stars, "tags": _tags, "intent": _intent}
