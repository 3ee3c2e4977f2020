"""BM25 search over review text: `embedded` needs no server, `solr` runs on Apache Solr."""

from collections.abc import Collection
from typing import Protocol

from retrieval.index import Index


class Entry(Protocol):
    """A text to index. Ids are never negative."""

    @property
    def id(self) -> int: ...

    @property
    def place_id(self) -> int: ...

    @property
    def text(self) -> str: ...


class KeywordIndex(Index[Entry], Protocol):
    def search(
        self, text: str, limit: int, places: Collection[int] | None = None
    ) -> dict[int, float]:
        """BM25 by id, on Lucene's scale, best first. Any word of the raw `text` may match."""
