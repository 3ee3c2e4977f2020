"""Keeps one person from flooding the bot."""

from enum import Enum, auto
from typing import NamedTuple

from cachetools import LRUCache

BURST = 60  # messages and taps
SECONDS_EACH = 2  # once the burst is spent


class Pass(Enum):
    YES = auto()
    WARN = auto()
    NO = auto()


class _Account(NamedTuple):
    owed: float = 0  # messages
    at: float = 0
    warned: bool = False


class Throttle:
    def __init__(self) -> None:
        self._people = LRUCache[int, _Account](100_000)
        self._verdicts = LRUCache[int, Pass](10_000)

    def admit(self, person_id: int, update_id: int, sent_at: float) -> Pass:
        """Go by when it was sent, and charge it once, so that an outage costs nobody their turn."""
        if update_id not in self._verdicts:
            self._verdicts[update_id] = self._charge(person_id, sent_at)
        return self._verdicts[update_id]

    def _charge(self, person_id: int, sent_at: float) -> Pass:
        """Warn once, and not again until the person has eased off."""
        before = self._people.get(person_id, _Account())
        at = max(sent_at, before.at)
        owed = max(before.owed - (at - before.at) / SECONDS_EACH, 0)
        if owed > BURST - 1:
            self._people[person_id] = _Account(owed, at, warned=True)
            return Pass.NO if before.warned else Pass.WARN
        self._people[person_id] = _Account(owed + 1, at, before.warned and owed > BURST / 2)
        return Pass.YES
