"""Turns cells into values. A bad cell raises ValueError, worded for whoever made the file."""

import json
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any

from dateutil import parser

_STARS = re.compile(r"([1-5])(?:[.,]0+)?\s*(?:(?:/|out of)\s*5)?\s*(?:stars?|[★⭐*])?")
_NO_VALUE = {"", "-", "na", "n/a", "#n/a", "nan", "nat", "none", "null"}
_TWO_WAYS = re.compile(r"(?<![\d/.-])(\d{1,2})[/. -](\d{1,2})[/. -]\d{2}")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_SIGNED_ZONE = re.compile(r"\b(?:GMT|UTC)(?=[+-]\d)")  # dateutil reads GMT+8 as eight hours behind


def text(cell: Any) -> str:
    if isinstance(cell, dict | list):
        raise ValueError("expected text but found a list or an object")
    unpadded = cell.strip("\0") if isinstance(cell, str) else cell
    return storable(unpadded).replace("\r\n", "\n").replace("\r", "\n").strip()


def storable(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)  # a spreadsheet holds every number as a float
    return _UNSTORABLE.sub("\ufffd", "" if cell is None else str(cell))


def name(cell: Any) -> str:
    return " ".join(text(cell).split())


def names(cell: Any) -> list[str]:
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        try:
            cell = json.loads(cell)
        except ValueError:
            raise ValueError(f"{cell!r} is neither a JSON array nor a ;-separated list") from None
    parts = cell if isinstance(cell, list) else text(cell).split(";")
    return [each for each in dict.fromkeys(map(name, parts)) if _folded(each) not in _NO_VALUE]


def stars(cell: Any) -> int | None:
    written = _folded(cell).replace("\ufe0f", "")
    if written in _NO_VALUE:
        return None
    if found := _STARS.fullmatch(written):
        return int(found[1])
    if found := re.fullmatch("([★⭐]{1,5})☆*", written):
        return len(found[1])
    raise ValueError(f"stars must be a whole number from 1 to 5, not {text(cell)[:30]!r}")


def degrees(cell: Any, limit: int) -> float | None:
    written = _folded(cell).replace(",", ".").replace("\u2212", "-")
    if written in _NO_VALUE:
        return None
    with suppress(ValueError):
        if abs(float(written)) <= limit:
            return float(written)
    raise ValueError(f"{written[:30]!r} is not a number of degrees from -{limit} to {limit}")


def day_comes_first(cells: Iterable[Any]) -> bool | None:
    """Say how a file writes 03/04/2026, if its other dates settle it."""
    pairs = [(int(f[1]), int(f[2])) for cell in cells if (f := _TWO_WAYS.search(str(cell).strip()))]
    day_first, month_first = any(a > 12 for a, _ in pairs), any(b > 12 for _, b in pairs)
    return day_first if day_first != month_first else None


def moment(cell: Any, zone: tzinfo, day_first: bool | None) -> datetime | None:
    """A date without a zone is in the campus's."""
    written = cell.isoformat() if isinstance(cell, date) else text(cell)
    if written.casefold() in _NO_VALUE:
        return None
    found = _parse(written, day_first)
    found = found if found.tzinfo else found.replace(tzinfo=zone)
    if found.year < 1970 or found > datetime.now(UTC) + timedelta(days=2):
        raise ValueError(f"the date {written!r} is before 1970 or in the future")
    return found.astimezone(UTC)


def _parse(written: str, day_first: bool | None) -> datetime:
    try:
        return datetime.fromisoformat(written)
    except ValueError:
        pass
    pair = _TWO_WAYS.search(written)
    day, month = (int(pair[1]), int(pair[2])) if pair else (0, 0)
    if day != month and max(day, month) <= 12 and day_first is None:
        raise ValueError(f"the date {written!r} reads two ways; use --day-first or --month-first")
    try:
        # Two different defaults show up a date that lacks its day, month or year.
        [found] = {
            parser.parse(
                _SIGNED_ZONE.sub("", written), default=d, dayfirst=bool(pair and day_first)
            )
            for d in (datetime(2001, 1, 1), datetime(2004, 3, 2))
        }
    except (ValueError, OverflowError):
        raise ValueError(f"{written[:40]!r} is not a whole date, such as 2026-03-31") from None
    return found


def _folded(cell: Any) -> str:
    return unicodedata.normalize("NFKC", text(cell)).casefold()
