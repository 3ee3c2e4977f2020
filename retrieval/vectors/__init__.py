"""The sentences nearest to a question: `embedded` uses FAISS, `solr` Solr's dense field."""

from typing import Protocol

from retrieval.index import Index
from retrieval.query import Query
from retrieval.records import Floats


class Entry(Protocol):
    @property
    def id(self) -> int: ...

    @property
    def place_id(self) -> int: ...

    @property
    def sentences(self) -> bytes | None: ...


class VectorIndex(Index[Entry], Protocol):
    def search(self, query: Query, limit: int) -> list[int]:
        """Return the reviews that the nearest `limit` sentences belong to.

        A sentence that praises or complains as the question wishes counts as nearer.
        """

    def centroid(self, place_id: int) -> Floats:
        """Return the direction of what a place's latest reviews talk about."""
