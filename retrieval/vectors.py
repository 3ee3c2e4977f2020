"""Finds the sentences nearest to a question, with FAISS.

A sentence is held as the signs of its vector: 64 bytes, so that a hundred thousand reviews are
scanned in about a millisecond. The ranker then reads the full vectors of the few that are found.
"""

import os
import zipfile
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple, Protocol

import faiss
import numpy as np
from numpy.typing import NDArray

from retrieval.index import Bookmark
from retrieval.query import Query
from retrieval.records import DIMENSIONS, SENTENCE, Floats, Ints, unpack

SAVE_AFTER = 1000  # changes; fewer are quicker to replay than to write
CODE_BYTES = 64  # a size that FAISS has a fast path for
_SIGN_BYTES = DIMENSIONS // 8
# Further bits say whether a sentence praises or complains. Vectors barely tell the two apart,
# and without these the complaints about a much-praised dish would never become candidates.
_PRAISES = slice(_SIGN_BYTES, _SIGN_BYTES + 2)
_COMPLAINS = slice(_SIGN_BYTES + 2, _SIGN_BYTES + 5)
_YES, _NO_MATTER = 0xFF, 0x0F

faiss.omp_set_num_threads(1)


class Entry(Protocol):
    @property
    def id(self) -> int: ...

    @property
    def place_id(self) -> int: ...

    @property
    def sentences(self) -> bytes | None: ...


class _Rows(NamedTuple):
    """One row a sentence. Replaced and never changed, so that searches need no lock."""

    codes: NDArray[np.uint8]
    reviews: Ints
    places: Ints


class VectorIndex:
    """Lives in memory, and in `file` so that the next start has little to catch up on."""

    def __init__(self, file: Path) -> None:
        self._file, self._unsaved = file, 0
        self._rows, self._bookmark = self._read()

    def bookmark(self) -> Bookmark | None:
        return self._bookmark

    def update(
        self, entries: Iterable[Entry], removed: Collection[int], bookmark: Bookmark
    ) -> None:
        fresh = _encode(entries)
        kept = ~np.isin(self._rows.reviews, [*removed, *set(fresh.reviews.tolist())])
        old = self._rows if kept.all() else _Rows(*(column[kept] for column in self._rows))
        self._rows = _Rows(*(np.concatenate([old[at], fresh[at]]) for at in range(len(fresh))))
        self._bookmark = bookmark
        self._unsaved += len(fresh.reviews) + len(removed)
        if self._unsaved >= SAVE_AFTER:
            self._save()

    def rebuild(self, entries: Iterable[Entry], bookmark: Bookmark) -> None:
        self._rows, self._bookmark = _encode(entries), bookmark
        self._save()

    def search(self, query: Query, limit: int) -> list[int]:
        """Return the reviews that the nearest `limit` sentences belong to."""
        codes, reviews, places = self._rows
        if query.places is not None:
            inside = np.isin(places, list(query.places))
            codes, reviews = codes[inside], reviews[inside]
        if len(codes) > limit:
            code = np.zeros((1, CODE_BYTES), np.uint8)
            code[0, :_SIGN_BYTES] = np.packbits(query.vector + query.focus_vector > 0)
            code[0, _PRAISES] = _YES if query.wish.praise > 0.5 else _NO_MATTER
            code[0, _COMPLAINS] = _YES if query.wish.complaints > 0.5 else _NO_MATTER
            reviews = reviews[faiss.knn_hamming(code, codes, limit)[1][0]]
        return list(dict.fromkeys(reviews.tolist()))

    def centroid(self, place_id: int) -> Floats:
        """Return the direction of what a place's latest reviews talk about."""
        codes, _, places = self._rows
        latest = np.flatnonzero(places == place_id)[-1000:]
        signs = np.unpackbits(codes[latest, :_SIGN_BYTES], axis=1)
        total = 2 * signs.sum(0, dtype=np.float32) - len(latest)
        direction: Floats = total / max(float(np.linalg.norm(total)), 1)
        return direction

    def close(self) -> None:
        if self._unsaved:
            self._save()

    def _read(self) -> tuple[_Rows, Bookmark | None]:
        try:
            with np.load(self._file) as saved:
                bookmark = Bookmark(str(saved["epoch"]), int(saved["revision"]))
                return _Rows(*(saved[name] for name in _Rows._fields)), bookmark
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return _encode([]), None

    def _save(self) -> None:
        assert self._bookmark
        self._file.parent.mkdir(parents=True, exist_ok=True)
        partial = self._file.with_suffix(f".{os.getpid()}.npz")
        np.savez(partial, **self._rows._asdict(), **self._bookmark._asdict())
        partial.replace(self._file)
        self._unsaved = 0


def _encode(entries: Iterable[Entry]) -> _Rows:
    known = [(entry.id, entry.place_id, entry.sentences or b"") for entry in entries]
    sentences, counts = unpack([packed for _, _, packed in known], SENTENCE)
    codes = np.zeros((len(sentences), CODE_BYTES), np.uint8)
    codes[:, :_SIGN_BYTES] = np.packbits(sentences["vector"] > 0, axis=1)
    codes[sentences["praise"].any(1), _PRAISES] = _YES
    codes[sentences["complaint"].any(1), _COMPLAINS] = _YES
    ids = np.array([row[:2] for row in known], np.int64).reshape(-1, 2)
    return _Rows(codes, ids[:, 0].repeat(counts), ids[:, 1].repeat(counts))
