"""Takes one index along SQL's change log, and through its outages."""

import logging
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from retrieval.index import Bookmark, Index, IndexUnavailable
from storage import changes, search_records
from storage.database import Database

log = logging.getLogger(__name__)

AnyIndex = TypeVar("AnyIndex", bound=Index[Any])
Ids = set[int] | None  # None is every review

RETRY_SECONDS = 3


class Follower(Generic[AnyIndex]):
    def __init__(self, database: Database, index: AnyIndex, name: str, other: str) -> None:
        self._database, self.index, self._name, self._other = database, index, name, other
        self.trouble: str | None = None  # why it is behind
        self._failed_at, self._is_whole = 0.0, False

    @property
    def searchable(self) -> AnyIndex | None:
        """None while it is down, so that questions do not wait on it.

        One that only refuses writes, as SolrCloud does while it elects a leader, still answers.
        """
        return self.index if self.trouble is None or self._is_whole else None

    def follow(self, goal: Bookmark, prepare: Callable[[Ids], None] = lambda _: None) -> None:
        """`prepare` is told which reviews are about to be read."""
        if self.trouble and time.monotonic() - self._failed_at < RETRY_SECONDS:
            return
        at = None
        try:
            at = self.index.bookmark()
            self._advance(at, goal, prepare)
        except IndexUnavailable as error:
            if self.trouble is None:
                log.warning(
                    "%s. Until it is back, answers may come from %s alone.", error, self._other
                )
            self._is_whole = at is not None and at.epoch == goal.epoch
            self.trouble, self._failed_at = str(error), time.monotonic()
        else:
            if self.trouble:
                log.info("The index of %s is back and has caught up.", self._name)
            self.trouble = None

    def _advance(self, at: Bookmark | None, goal: Bookmark, prepare: Callable[[Ids], None]) -> None:
        if at == goal:
            return
        if (
            at is not None
            and at.epoch == goal.epoch
            and goal.revision < at.revision <= self._database.position().revision
        ):
            return  # another process has just taken it further
        ids = touched(self._database, at, goal)
        prepare(ids)
        with self._database.read() as session:
            entries = search_records.entries(session, ids)
            if ids is None:
                self.index.rebuild(entries, goal)
            else:
                present = list(entries)
                self.index.update(present, ids - {entry.id for entry in present}, goal)


def touched(database: Database, at: Bookmark | None, goal: Bookmark) -> Ids:
    """Return the reviews changed since `at`, or None if the log does not lead on from there."""
    if at is None or at.epoch != goal.epoch or at.revision > goal.revision:
        return None
    with database.read() as session:
        return changes.since(session.connection(), at.revision)[0]
