"""When a digest is due, by the campus's clock."""

from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from bot.errors import Refusal
from bot.services.hours import DAYS, minute_of_day

USAGE = "Try /digest daily 12:00, /digest weekly mon 09:00 or /digest off."


class Schedule(NamedTuple):
    weekday: int | None  # none for every day
    minute: int

    @classmethod
    def parse(cls, text: str) -> "Schedule":
        kind, *rest = [word for word in text.lower().split() if word not in ("at", "on")] or [""]
        weekday = None
        if kind == "weekly" and rest and rest[0][:3] in DAYS:
            weekday = DAYS.index(rest.pop(0)[:3])
        minute = minute_of_day(" ".join(rest))
        if minute is None or (kind != "daily" and weekday is None):
            raise Refusal(f"I couldn't read that schedule. {USAGE}")
        return cls(weekday, minute % (24 * 60))

    @property
    def period(self) -> timedelta:
        return timedelta(1 if self.weekday is None else 7)

    def next_after(self, moment: datetime, zone: tzinfo) -> datetime:
        """A time that daylight saving skips comes an hour later; one it repeats comes once."""
        today, clock = moment.astimezone(zone).date(), time(*divmod(self.minute, 60))
        days = (today + timedelta(ahead) for ahead in range(9))
        times = (
            datetime.combine(d, clock, zone) for d in days if self.weekday in (None, d.weekday())
        )
        return next(due for due in (each.astimezone(UTC) for each in times) if due > moment)
