"""Keeps everything that is derived from SQL in step with its change log."""

import math
import threading
import time
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import nullcontext

from tqdm import tqdm

from bot.services.analysis import Analyst
from bot.services.directory import DirectoryCache
from bot.services.following import Follower, touched
from bot.services.models import in_parallel
from bot.services.profiles import Profiles
from retrieval.index import Bookmark
from retrieval.keyword import KeywordIndex
from retrieval.vectors import VectorIndex
from storage import changes, reviews, search_records
from storage.database import Database, batches

PATIENCE_SECONDS = 1.5  # a reply waits this long for new reviews to be indexed, and no longer
BULK = 1000  # changes; more are an import, which a reply does not wait for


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
        *,
        shared: bool,
    ) -> None:
        """If an index is `shared` on a server, the processes that write to it take turns."""
        self._database, self._analyst, self._directory = database, analyst, directory
        self._keywords = Follower(database, keywords, "keywords", other="vectors")
        self._vectors = Follower(database, vectors, "vectors", other="keywords")
        self.profiles, self._shared = profiles, shared
        self._thread = ThreadPoolExecutor(1, "indexer")
        self._queueing = threading.Lock()
        self._latest: Future[None] | None = None
        self._reached: tuple[str, changes.Position] | None = None
        self._fresh_at = -math.inf  # all that was committed by then can be found
        self._recorded: Bookmark | None = None

    @property
    def keywords(self) -> KeywordIndex | None:
        return self._keywords.searchable

    @property
    def vectors(self) -> VectorIndex | None:
        return self._vectors.searchable

    @property
    def trouble(self) -> str | None:
        """Why an index is behind SQL, if one is."""
        return self._keywords.trouble or self._vectors.trouble

    def start(self) -> Future[None]:
        """Catch up in the background, with at least all that is committed by now."""
        with self._queueing:
            if self._latest is None or self._latest.running() or self._latest.done():
                self._latest = self._thread.submit(self._catch_up)
            return self._latest

    def current(self, patience: float | None = None, as_of: float = math.inf) -> changes.Position:
        """Wait until search has caught up, or for `patience` seconds if it has ever been ready.

        A question need not see what was committed after it came in, at `as_of` on the monotonic
        clock. In a rush, one pass then serves all the questions that are queued.
        """
        looked_at, position = time.monotonic(), self._database.position()
        if self._reached is not None and self._reached[1] == position:
            self._fresh_at = looked_at
        elif patience is None or self._reached is None:
            self.start().result()
        elif self._fresh_at <= as_of:
            with self._database.engine.connect() as connection:
                is_bulk = changes.more_than(connection, BULK, self._reached[1].revision)
            wait([self.start()], 0 if is_bulk else patience)
        return position

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._keywords.index.close()
        self._vectors.index.close()

    def update_indexes(self) -> None:
        """Leave the stored indexes current, for a command that will not search them itself."""
        self._thread.submit(self._update_indexes).result()

    def _catch_up(self) -> None:
        began, reached = time.monotonic(), self._update_indexes()
        self._refresh_profiles(*reached)
        self._reached, self._fresh_at = reached, began

    def _update_indexes(self) -> tuple[str, changes.Position]:
        # Without turns, a slow worker could write an old text under a quick one's bookmark.
        # The goal is read within the turn: an older epoch would undo another's rebuild.
        with self._database.indexing_turn() if self._shared else nullcontext():
            position = self._database.position()
            # Another embedder's vectors cannot be mixed with these, so it is another epoch.
            goal = Bookmark(f"{position.epoch} {self._analyst.record_version}", position.revision)
            self._vectors.follow(goal, self._make_records)
            if self._vectors.trouble:  # the ranker needs records of what keywords find, too
                self._make_records(touched(self._database, self._recorded, goal))
            self._recorded = goal
            self._keywords.follow(goal)
        return goal.epoch, position

    def _make_records(self, ids: Collection[int] | None) -> None:
        version = self._analyst.record_version
        with self._database.read() as session:
            lacking = search_records.lacking(session, version, ids)
        parts = list(batches(lacking))
        for batch in tqdm(parts, "Indexing") if len(parts) > 1 else parts:
            with self._database.read() as session:
                rows = reviews.published(session, batch).values()
            records = dict(zip(rows, in_parallel(self._analyst.search_record, rows), strict=True))
            with self._database.write() as session:
                search_records.save(session, version, records)

    def _refresh_profiles(self, epoch: str, position: changes.Position) -> None:
        changed, vectors = None, None if self._vectors.trouble else self._vectors.index
        is_back = vectors is not None and not self.profiles.has_centroids
        if self._reached is not None and self._reached[0] == epoch and not is_back:
            before = self._reached[1]
            if before == position:
                return
            with self._database.read() as session:
                _, changed = changes.since(session.connection(), before.revision)
        self.profiles.refresh(self._directory.current(position), changed, vectors)
