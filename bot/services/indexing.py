"""Keeps everything that is derived from SQL in step with its change log."""

import logging
import threading
import time
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor, wait

from tqdm import tqdm

from bot.services.analysis import Analyst
from bot.services.directory import DirectoryCache
from bot.services.models import in_parallel
from bot.services.profiles import Profiles
from retrieval.index import Bookmark, IndexUnavailable
from retrieval.keyword import KeywordIndex
from retrieval.vectors import VectorIndex
from storage import changes, reviews, search_records
from storage.database import Database

log = logging.getLogger(__name__)

RETRY_SECONDS = 3
PATIENCE_SECONDS = 1.5  # a reply waits this long for a large import to be indexed, and no longer


class Indexer:
    """One thread does the work, so the same steps mend a crash, an outage or a lost index."""

    def __init__(
        self,
        database: Database,
        analyst: Analyst,
        directory: DirectoryCache,
        keywords: KeywordIndex,
        vectors: VectorIndex,
        profiles: Profiles,
    ) -> None:
        self._database, self._analyst, self._directory = database, analyst, directory
        self._keywords, self.vectors, self.profiles = keywords, vectors, profiles
        self._thread = ThreadPoolExecutor(1, "indexer")
        self._queueing = threading.Lock()
        self._latest: Future[None] | None = None
        self._reached: tuple[str, changes.Position] | None = None
        self._keywords_failed_at: float | None = None

    @property
    def keywords(self) -> KeywordIndex | None:
        """None while the index is down, so that questions do not wait on it."""
        return self._keywords if self._keywords_failed_at is None else None

    def start(self) -> Future[None]:
        """Catch up in the background, with at least all that is committed by now."""
        with self._queueing:
            if self._latest is None or self._latest.running() or self._latest.done():
                self._latest = self._thread.submit(self._catch_up)
            return self._latest

    def nudge(self) -> None:
        """Start catching up if anything has changed, so that the next question need not wait."""
        if self._reached is None or self._reached[1] != self._database.position():
            self.start()

    def current(self, patience: float | None = None) -> changes.Position:
        """Wait until search has caught up, or for `patience` seconds if it has ever been ready."""
        position = self._database.position()
        if self._reached is None or self._reached[1] != position:
            if patience is None or self._reached is None:
                self.start().result()
            else:
                wait([self.start()], patience)
        return position

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._keywords.close()
        self.vectors.close()

    def update_indexes(self) -> None:
        """Leave the stored indexes current, for a command that will not search them itself."""
        self._thread.submit(self._update_indexes).result()

    def _catch_up(self) -> None:
        reached = self._update_indexes()
        self._refresh_profiles(*reached)
        self._reached = reached

    def _update_indexes(self) -> tuple[str, changes.Position]:
        position = self._database.position()
        # Another embedder's vectors cannot be mixed with these, so it is another epoch.
        goal = Bookmark(f"{position.epoch} {self._analyst.record_version}", position.revision)
        self._follow(self.vectors, goal)
        self._follow_keywords(goal)
        return goal.epoch, position

    def _follow(self, index: KeywordIndex | VectorIndex, goal: Bookmark) -> None:
        at = index.bookmark()
        if at == goal:
            return
        ids = None
        if at is not None and at.epoch == goal.epoch:
            with self._database.read() as session:
                if (
                    at.revision > goal.revision
                    and at.revision <= self._database.position().revision
                ):
                    return  # another process has just taken it further
                if at.revision < goal.revision:
                    ids, _ = changes.since(session, at.revision)
        if index is self.vectors:
            self._make_records(ids)
        with self._database.read() as session:
            entries = search_records.entries(session, ids)
            if ids is None:
                index.rebuild(entries, goal)
            else:
                present = list(entries)
                index.update(present, ids - {entry.id for entry in present}, goal)

    def _follow_keywords(self, goal: Bookmark) -> None:
        failed_at = self._keywords_failed_at
        if failed_at is not None and time.monotonic() - failed_at < RETRY_SECONDS:
            return
        try:
            self._follow(self._keywords, goal)
        except IndexUnavailable as error:
            self._keywords_failed_at = time.monotonic()
            if failed_at is None:
                log.warning("%s. Answers come from vectors alone until it is back.", error)
        else:
            self._keywords_failed_at = None
            if failed_at is not None:
                log.info("Keyword search is back and has caught up.")

    def _make_records(self, ids: Collection[int] | None) -> None:
        version = self._analyst.record_version
        with self._database.read() as session:
            lacking = search_records.lacking(session, version, ids)
        batches = list(search_records.batches(lacking))
        for batch in tqdm(batches, "Indexing") if len(batches) > 1 else batches:
            with self._database.read() as session:
                rows = reviews.published(session, batch).values()
            records = dict(zip(rows, in_parallel(self._analyst.search_record, rows), strict=True))
            with self._database.write() as session:
                search_records.save(session, version, records)

    def _refresh_profiles(self, epoch: str, position: changes.Position) -> None:
        changed = None
        if self._reached is not None and self._reached[0] == epoch:
            before = self._reached[1]
            if before == position:
                return
            if before.places_revision == position.places_revision:
                with self._database.read() as session:
                    _, changed = changes.since(session, before.revision)
        self.profiles.refresh(self._directory.current(position), changed)
