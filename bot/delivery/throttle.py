"""Keeps one person from flooding the bot."""

import time
from enum import Enum, auto

from cachetools import LRUCache

BURST = 60  # messages and taps
SECONDS_EACH = 2  # once the burst is spent


class Pass(Enum):
    YES = auto()
    WARN = auto()
    NO = auto()


class Throttle:
    def __init__(self) -> None:
        self._people = LRUCache[int, tuple[float, bool]](100_000)

    def admit(self, person_id: int) -> Pass:
        """Warn once, and not again until the person has eased off."""
        now = time.monotonic()
        paid_until, warned = self._people.get(person_id, (now, False))
        owed = max(paid_until - now, 0) / SECONDS_EACH
        if owed > BURST - 1:
            self._people[person_id] = paid_until, True
            return Pass.NO if warned else Pass.WARN
        self._people[person_id] = max(paid_until, now) + SECONDS_EACH, warned and owed > BURST / 2
        return Pass.YES
