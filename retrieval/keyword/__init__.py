"""BM25 search over review text: `embedded` needs no server, `solr` runs on Apache Solr."""

from collections.abc import Collection, Iterable
from typing import Protocol

from retrieval.index import Bookmark


class Entry(Protocol):
    """A text to index. Ids are never negative."""

    @property
    def id(self) -> int: ...

    @property
    def place_id(self) -> int: ...

    @property
    def text(self) -> str: ...


class KeywordIndex(Protocol):
    """Safe to share between threads. Any method may raise `IndexUnavailable`."""

    def bookmark(self) -> Bookmark | None:
        """Where the index stands, or None if it needs a rebuild: new, deleted or corrupt.

        Searches after this call see what other processes have written.
        """

    def update(
        self, entries: Iterable[Entry], removed: Collection[int], bookmark: Bookmark
    ) -> None:
        """Drop `removed`, then add or replace `entries` by id. Searchable on return.

        Refused unless the index is in the bookmark's epoch, so that a few changes written to
        a lost index never pass for the whole of it.
        """

    def rebuild(self, entries: Iterable[Entry], bookmark: Bookmark) -> None:
        """Replace everything, leaving no word of a dropped entry on disk. Searches go on."""

    def search(
        self, text: str, limit: int, places: Collection[int] | None = None
    ) -> dict[int, float]:
        """BM25 by id, on Lucene's scale, best first. Any word of the raw `text` may match."""

    def close(self) -> None: ...
