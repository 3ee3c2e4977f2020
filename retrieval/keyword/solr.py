"""The keyword index on Apache Solr, standalone or SolrCloud."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from retrieval.index import Bookmark, IndexUnavailable
from retrieval.keyword import Entry
from retrieval.keyword.analysis import NO_TERMS, document_terms, query_terms
from retrieval.keyword.solr_server import QUICK_SECONDS, CollectionMissing, SolrServer

T = TypeVar("T")

# The bookmark is a document, written last, so that Solr never has it without its entries.
BLANK_BOOKMARK = {"id": "bookmark", "terms": NO_TERMS}
MUST_EXIST = {"_version_": 1}
BATCH_SIZE = 1000
LOGS_KEPT = 2  # maxNumLogsToKeep in solrconfig.xml
MAX_ROWS = 2**31 - 1
UPDATE_SECONDS = 15
MERGE_SECONDS = 600


class SolrIndex:
    """A `KeywordIndex` in the collection at `url`, which is created on first use."""

    def __init__(self, url: str) -> None:
        self._server = SolrServer(url)
        self._reader = self._server.client(QUICK_SECONDS)
        self._writer = self._server.client(UPDATE_SECONDS)
        self._merger = self._server.client(MERGE_SECONDS)

    def bookmark(self) -> Bookmark | None:
        with self._server.reporting_failure():
            try:
                mark = self._bookmark_fields("epoch,revision")
            except CollectionMissing:
                self._server.ensure_collection()
                return None
        return Bookmark(mark.get("epoch", ""), mark["revision"]) if "revision" in mark else None

    def update(
        self, entries: Iterable[Entry], removed: Collection[int], bookmark: Bookmark
    ) -> None:
        current = self.bookmark()
        if current is None or current.epoch != bookmark.epoch:
            raise IndexUnavailable("The keyword index must be rebuilt before it is updated")
        with self._server.reporting_failure():
            for ids in _batches(map(str, removed)):
                self._writer.delete(id=ids)
            self._add(entries)
            self._writer.add([BLANK_BOOKMARK | bookmark._asdict() | MUST_EXIST], softCommit=True)

    def rebuild(self, entries: Iterable[Entry], bookmark: Bookmark) -> None:
        # Overwrites in place and then drops what is older, so searches never see an empty index.
        with self._server.reporting_failure():
            self._server.ensure_collection()
            self._writer.add([BLANK_BOOKMARK], commit=True)  # if cut short, ask for another
            started = self._bookmark_fields("_version_").get("_version_", 0)
            count = self._add(entries)
            self._writer.add([BLANK_BOOKMARK | MUST_EXIST])  # fails if the collection was replaced
            self._merger.delete(q=f"_version_:[* TO {started}}}")
            self._purge_deleted()
            if self._reader.search("*:* -id:bookmark", rows=0).hits > count:
                raise IndexUnavailable("Another process wrote to Solr during the rebuild")
            self._writer.add([BLANK_BOOKMARK | bookmark._asdict() | MUST_EXIST], commit=True)

    def search(
        self, text: str, limit: int, places: Collection[int] | None = None
    ) -> dict[int, float]:
        terms = query_terms(text)
        if not terms or limit <= 0 or (places is not None and not places):
            return {}
        rows = min(limit, MAX_ROWS)
        # Not counting every match lets Lucene skip those that cannot reach the top.
        params = {"df": "terms", "fl": "id,score", "rows": rows, "minExactCount": rows}
        params["logParamsList"] = "rows"  # keeps what people ask out of solr.log
        if places is not None:
            params["fq"] = "{!terms f=place}" + ",".join(map(str, places))
        with self._server.reporting_failure():
            hits = self._reader.search(" ".join(f'"{term}"' for term in terms), **params).docs
        return {int(hit["id"]): hit["score"] for hit in hits}

    def close(self) -> None:
        self._server.close()

    def _bookmark_fields(self, names: str) -> dict[str, Any]:
        return next(iter(self._reader.search("id:bookmark", fl=names).docs), {})

    def _add(self, entries: Iterable[Entry]) -> int:
        count = 0
        for documents in _batches(map(_document, entries)):
            self._writer.add(documents)
            count += len(documents)
        return count

    def _purge_deleted(self) -> None:
        """A deleted document's words stay in its segment and in the transaction logs."""
        self._writer.delete(id="bookmark")  # merged in, it would linger in BM25's counts
        self._merger.optimize(maxSegments=1)
        for _ in range(LOGS_KEPT + 1):  # each hard commit after a write begins a new log
            self._writer.add([BLANK_BOOKMARK], commit=True)


def _document(entry: Entry) -> dict[str, str]:
    return {"id": str(entry.id), "place": str(entry.place_id), "terms": document_terms(entry.text)}


def _batches(items: Iterator[T]) -> Iterator[list[T]]:
    while batch := list(islice(items, BATCH_SIZE)):
        yield batch
