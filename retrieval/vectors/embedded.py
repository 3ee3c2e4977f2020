"""The vector index that needs no server: FAISS scans every code, exactly."""

import os
import zipfile
from collections.abc import Collection, Iterable
from pathlib import Path

import faiss
import numpy as np

from retrieval.index import Bookmark, require_epoch
from retrieval.query import Query
from retrieval.records import Floats
from retrieval.vectors import Entry
from retrieval.vectors.codes import LATEST, Rows, direction, encode, encode_query

SAVE_AFTER = 1000  # changes; fewer are quicker to replay than to write

faiss.omp_set_num_threads(1)


class EmbeddedVectors:
    """A `VectorIndex` in memory, and in `file` so that the next start has little to catch up on."""

    def __init__(self, file: Path) -> None:
        self._file, self._unsaved = file, 0
        # The rows are replaced and never changed, so that searches need no lock.
        self._rows, self._bookmark = self._read()

    def bookmark(self) -> Bookmark | None:
        return self._bookmark

    def update(
        self, entries: Iterable[Entry], removed: Collection[int], bookmark: Bookmark
    ) -> None:
        require_epoch(self._bookmark, bookmark)
        entries = list(entries)
        fresh = encode(entries)
        kept = ~np.isin(self._rows.reviews, [*removed, *(entry.id for entry in entries)])
        old = self._rows if kept.all() else Rows._make(column[kept] for column in self._rows)
        self._rows = Rows._make(np.concatenate([old[at], fresh[at]]) for at in range(len(fresh)))
        self._bookmark = bookmark
        self._unsaved += len(fresh.reviews) + len(removed)
        if self._unsaved >= SAVE_AFTER:
            self._save()

    def rebuild(self, entries: Iterable[Entry], bookmark: Bookmark) -> None:
        self._rows, self._bookmark = encode(entries), bookmark
        self._save()

    def search(self, query: Query, limit: int) -> list[int]:
        codes, reviews, places = self._rows
        if query.places is not None:
            inside = np.isin(places, list(query.places))
            codes, reviews = codes[inside], reviews[inside]
        if len(codes) > limit:
            reviews = reviews[faiss.knn_hamming(encode_query(query)[None], codes, limit)[1][0]]
        return list(dict.fromkeys(reviews.tolist()))

    def centroid(self, place_id: int) -> Floats:
        codes, _, places = self._rows
        return direction(codes[np.flatnonzero(places == place_id)[-LATEST:]])

    def close(self) -> None:
        if self._unsaved:
            self._save()

    def _read(self) -> tuple[Rows, Bookmark | None]:
        try:
            with np.load(self._file) as saved:
                bookmark = Bookmark(str(saved["epoch"]), int(saved["revision"]))
                return Rows(*(saved[name] for name in Rows._fields)), bookmark
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return encode([]), None

    def _save(self) -> None:
        assert self._bookmark
        self._file.parent.mkdir(parents=True, exist_ok=True)
        partial = self._file.with_suffix(f".{os.getpid()}.npz")
        np.savez(partial, **self._rows._asdict(), **self._bookmark._asdict())
        partial.replace(self._file)
        self._unsaved = 0
