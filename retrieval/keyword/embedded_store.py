"""Where the embedded index lives: in memory, or in a folder that processes share."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from tantivy import Index, Schema, Searcher

SEGMENT_FILES = "[0-9a-f]" * 32 + ".*"


class Memory:
    def __init__(self, schema: Schema) -> None:
        self._index = Index(schema)
        self._index.config_reader("manual")
        self._lock = threading.Lock()

    def write_lock(self) -> AbstractContextManager[object]:
        return self._lock

    def last_commit(self) -> Searcher:
        self._index.reload()
        return self._index.searcher()

    def open(self) -> Index:
        return self._index

    @contextmanager
    def replacing(self, readable: bool) -> Iterator[Index]:
        yield self._index


class Folder:
    def __init__(self, schema: Schema, path: Path) -> None:
        self._schema = schema
        self._path = path
        self._seen: tuple[object, Searcher] | None = None

    def write_lock(self) -> AbstractContextManager[object]:
        self._path.mkdir(parents=True, exist_ok=True)
        return FileLock(self._path / "write.lock")

    def last_commit(self) -> Searcher:
        """Opens the index again only if a file has changed, by a commit or by damage."""
        listing = self._listing()
        if self._seen is None or self._seen[0] != listing:
            self._seen = listing, self.open().searcher()
        return self._seen[1]

    def open(self) -> Index:
        # One for each write: an Index collects only the stale files it knew of when opened.
        index = Index.open(str(self._path))
        index.config_reader("manual")
        return index

    @contextmanager
    def replacing(self, readable: bool) -> Iterator[Index]:
        """An index to overwrite. Its old files go afterwards, even those tantivy lost track of."""
        old_files = list(self._path.glob(SEGMENT_FILES))
        if not readable:
            for name in ("meta.json", ".managed.json"):
                (self._path / name).unlink(missing_ok=True)
            Index(self._schema, str(self._path)).config_reader("manual")
        yield self.open()
        for file in old_files:
            file.unlink(missing_ok=True)

    def _listing(self) -> set[tuple[str, int, int, int]]:
        listing = set()
        with os.scandir(self._path) as files:
            for file in files:
                if not file.name.endswith(".lock"):
                    with suppress(FileNotFoundError):  # collected by a writer just now
                        stat = file.stat()
                        listing.add((file.name, stat.st_ino, stat.st_size, stat.st_mtime_ns))
        return listing
