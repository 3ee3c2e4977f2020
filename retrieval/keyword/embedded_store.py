"""Where the embedded index lives: in memory, or in a folder that processes share."""

import json
import os
import struct
import threading
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from tantivy import Index, Schema, Searcher

SEGMENT_FILES = "[0-9a-f]" * 32 + ".*"
# A finished segment file ends in a JSON footer, that footer's length and a magic number.
FILE_END = struct.Struct("<II")
MAGIC = 1337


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
        self._seen: set[tuple[str, int, int, int]] = set()
        self._searcher: Searcher | None = None

    def write_lock(self) -> AbstractContextManager[object]:
        self._path.mkdir(parents=True, exist_ok=True)
        return FileLock(self._path / "write.lock")

    def last_commit(self) -> Searcher:
        """Opens the index again only if a file has changed, by a commit or by damage."""
        listing = self._listing()
        if self._searcher is None or listing != self._seen:
            for name, *_ in listing - self._seen:
                with suppress(FileNotFoundError):
                    _verify_checksum(self._path / name)
            self._searcher, self._seen = self.open().searcher(), listing
        return self._searcher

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


def _verify_checksum(path: Path) -> None:
    """tantivy writes checksums but reads past them, so a flipped bit would give wrong answers."""
    with path.open("rb") as file:
        end = file.seek(max(0, file.seek(0, os.SEEK_END) - FILE_END.size))
        footer_size, magic = FILE_END.unpack(file.read(FILE_END.size).rjust(FILE_END.size))
        if magic != MAGIC or footer_size > end:
            return  # still being written, or cut short, which opening the index finds
        file.seek(0)
        content = memoryview(file.read(end))
    body, footer = content[: end - footer_size], bytes(content[end - footer_size :])
    if footer.startswith(b'{"version"') and json.loads(footer).get("crc") != zlib.crc32(body):
        raise ValueError(f"{path.name} is corrupt")
