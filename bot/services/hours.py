"""Opening hours, written as in "Mon-Fri 07:30-20:00; Sat 8am-2pm"."""

import re
from datetime import datetime
from functools import lru_cache

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_DAY, _WEEK = 24 * 60, 7 * 24 * 60
_GROUPS = {
    "daily|every ?day": "mon-sun",
    "weekdays?": "mon-fri",
    "weekends?": "sat-sun",
    "24/7|24 ?h(?:ou)?rs?|24h": "00:00-24:00",
    "noon": "12pm",
    "midnight": "12am",
}
_CLOCK = r"(\d{1,2})(?:[:.]?([0-5]\d))?\s*([ap]m)?"
_DAY_NAME = r"(mo|tu|we|th|fr|sa|su)[a-z]*"
_TO = r"\s*(?:[-–—]|to)\s*"
_PART = re.compile(
    rf"(?P<days>{_DAY_NAME}(?:{_TO}{_DAY_NAME})?)|(?P<times>{_CLOCK}{_TO}{_CLOCK})"
    r"|(?P<closed>closed|off)|[\s,;:&]+|and|open|on"
)


def minute_of_day(clock: str) -> int | None:
    """Read "12:00", "0930" or "6.30pm"."""
    found = re.fullmatch(_CLOCK, clock.strip().lower())
    if not found or int(found[1]) > (12 if found[3] else 24):
        return None
    hour = int(found[1]) % 12 + 12 * (found[3] == "pm") if found[3] else int(found[1])
    minute = 60 * hour + int(found[2] or 0)
    return minute if minute <= _DAY else None


def is_open(hours: str, when: datetime) -> bool:
    """`when` is in the campus's time zone."""
    minute = when.weekday() * _DAY + when.hour * 60 + when.minute
    return any((minute - start) % _WEEK < length for start, length in parse(hours))


@lru_cache(maxsize=4096)
def parse(hours: str) -> list[tuple[int, int]]:
    """Return the first minute of the week and the length of each opening. Raises ValueError."""
    text = hours.lower()
    for words, meaning in _GROUPS.items():
        text = re.sub(words, meaning, text)
    unclear = ValueError(f"the hours {hours!r} are unclear; write Mon-Fri 07:30-20:00; Sat 8am-2pm")
    if _PART.sub("", text):
        raise unclear
    week: dict[int, list[tuple[int, int]]] = {}
    days: list[int] = []
    settled = False  # whether `days` has been given its times
    for part in _PART.finditer(text):
        if part["days"]:
            days, settled = [*([] if settled else days), *_days(part["days"])], False
        elif part["closed"] and (settled or not days):  # "closed Sat" must be "Sat closed"
            raise unclear
        elif part["times"] or part["closed"]:
            openings = [_opening(part["times"], unclear)] if part["times"] else []
            for day in days or range(7):
                week[day] = [*(week[day] if settled else []), *openings]  # later rules win
            settled = True
    if not settled:
        raise unclear
    return [(day * _DAY + start, length) for day in week for start, length in week[day]]


def _days(written: str) -> list[int]:
    numbers = [[day[:2] for day in DAYS].index(name) for name in re.findall(_DAY_NAME, written)]
    return [(numbers[0] + step) % 7 for step in range((numbers[-1] - numbers[0]) % 7 + 1)]


def _opening(written: str, unclear: ValueError) -> tuple[int, int]:
    first, last = re.split(_TO, written)
    opens, closes = minute_of_day(first), minute_of_day(last)
    if opens is None or closes is None:
        raise unclear
    # "9-5" and "5-9pm" could each mean two things.
    if "m" not in first and 60 <= opens < 13 * 60:
        twelve_hour_clock = "m" not in last and closes < opens and not last.startswith("0")
        if twelve_hour_clock or ("pm" in last and closes - opens > 12 * 60):
            raise unclear
    return opens, (closes - opens) % _DAY or _DAY
