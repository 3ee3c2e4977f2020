"""An `Index` in a Solr collection, which is created on first use."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any, Generic, TypeVar

import pysolr

from retrieval.index import Bookmark, IndexUnavailable, require_epoch
from retrieval.keyword.analysis import NO_TERMS
from retrieval.solr.nodes import CollectionMissing, Nodes
from retrieval.solr.provisioning import ensure_collection

E = TypeVar("E")
T = TypeVar("T")
Document = dict[str, Any]

# The bookmark is a document, written last, so that Solr never has it without its entries.
BLANK_BOOKMARK = {"id": "bookmark", "terms": NO_TERMS}
MUST_EXIST = {"_version_": 1}
BATCH_SIZE = 1000
LOGS_KEPT = 2  # maxNumLogsToKeep in solrconfig.xml
QUICK_SECONDS = 5
UPDATE_SECONDS = 15
MERGE_SECONDS = 600

# pysolr logs people's queries.
_silent_log = logging.getLogger(f"{__name__}.pysolr")
_silent_log.setLevel(logging.CRITICAL)


class SolrCollection(ABC, Generic[E]):
    """A write takes several requests, so the processes that share it must take turns."""

    def __init__(self, urls: str, suffix: str = "") -> None:
        self._nodes = Nodes(urls, suffix)
        self._reader = self._client(QUICK_SECONDS)
        self._writer = self._client(UPDATE_SECONDS)
        self._merger = self._client(MERGE_SECONDS)

    @abstractmethod
    def _documents(self, entries: Iterable[E]) -> Iterator[Document]: ...

    @abstractmethod
    def _make_way(self, entries: Collection[E], removed: Collection[int]) -> None:
        """Delete the documents of `removed`, and any that `entries` will not overwrite."""

    def bookmark(self) -> Bookmark | None:
        with self._nodes.expecting_json():
            try:
                mark = self._bookmark_fields("epoch,revision")
            except CollectionMissing:
                ensure_collection(self._nodes)
                return None
        return Bookmark(mark.get("epoch", ""), mark["revision"]) if "revision" in mark else None

    def update(self, entries: Iterable[E], removed: Collection[int], bookmark: Bookmark) -> None:
        require_epoch(self.bookmark(), bookmark)
        entries = list(entries)
        self._make_way(entries, removed)
        self._add(entries)
        self._writer.add([BLANK_BOOKMARK | bookmark._asdict() | MUST_EXIST], softCommit=True)

    def rebuild(self, entries: Iterable[E], bookmark: Bookmark) -> None:
        # Overwrites in place and then drops what is older, so searches never see an empty index.
        with self._nodes.expecting_json():
            ensure_collection(self._nodes)
            self._writer.add([BLANK_BOOKMARK], commit=True)  # if cut short, ask for another
            started = self._bookmark_fields("_version_").get("_version_", 0)
            count = self._add(entries)
            self._writer.add([BLANK_BOOKMARK | MUST_EXIST])  # fails if the collection was replaced
            self._merger.delete(q=f"_version_:[* TO {started}}}")
            self._purge_deleted()
            if self._reader.search("*:* -id:bookmark", rows=0).hits > count:
                raise IndexUnavailable("Another process wrote to Solr during the rebuild")
            self._writer.add([BLANK_BOOKMARK | bookmark._asdict() | MUST_EXIST], commit=True)

    def close(self) -> None:
        self._nodes.close()

    def _select(self, query: str, **params: object) -> list[Document]:
        with self._nodes.expecting_json():
            # Listing the parameters to log keeps what people ask out of solr.log.
            return list(self._reader.search(query, logParamsList="rows", **params).docs)

    def _client(self, seconds: float) -> pysolr.Solr:
        client = pysolr.Solr(self._nodes.collection, timeout=seconds, session=self._nodes)
        client.log = _silent_log
        return client

    def _bookmark_fields(self, names: str) -> Document:
        return next(iter(self._select("id:bookmark", fl=names)), {})

    def _add(self, entries: Iterable[E]) -> int:
        count = 0
        for documents in batches(self._documents(entries)):
            self._writer.add(documents)
            count += len(documents)
        return count

    def _purge_deleted(self) -> None:
        """A deleted document stays in its segment and in the transaction logs."""
        self._writer.delete(id="bookmark")  # merged in, it would linger in BM25's counts
        self._merger.optimize(maxSegments=1)
        for _ in range(LOGS_KEPT + 1):  # each hard commit after a write begins a new log
            self._writer.add([BLANK_BOOKMARK], commit=True)


def any_of(field: str, values: Iterable[int]) -> str:
    return f"{{!terms f={field}}}" + ",".join(map(str, values))


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, BATCH_SIZE)):
        yield batch
