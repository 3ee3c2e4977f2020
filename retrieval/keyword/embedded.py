"""The keyword index that needs no server: tantivy, in a folder that processes can share."""

import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from tantivy import Document, Index, IndexWriter, Occur, Query, SchemaBuilder, Searcher

from retrieval.index import Bookmark, IndexUnavailable, require_epoch
from retrieval.keyword import Entry
from retrieval.keyword.analysis import NO_TERMS, document_terms, query_terms
from retrieval.keyword.embedded_store import Folder, Memory

BOOKMARK_ID = -1  # the bookmark is a document, so that it shares a commit with the entries
K1_PLUS_ONE = 2.2  # a factor in tantivy's BM25 that Lucene's leaves out
WRITER_HEAP_BYTES = 64_000_000

SCHEMA = (
    SchemaBuilder()
    .add_integer_field("id", indexed=True, fast=True)
    .add_integer_field("place", indexed=True)
    .add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    .add_bytes_field("epoch", stored=True)
    .add_integer_field("revision", stored=True)
    .build()
)


class EmbeddedIndex:
    """A `KeywordIndex` in `folder`, or in memory if that is None."""

    def __init__(self, folder: Path | None) -> None:
        self._store = Memory(SCHEMA) if folder is None else Folder(SCHEMA, folder)
        self._searcher: Searcher | None = None  # an immutable snapshot: searches need no lock
        self._refreshing = threading.Lock()
        self._damaged = False
        self._refresh()

    def bookmark(self) -> Bookmark | None:
        bookmark = self._refresh()
        return None if self._damaged else bookmark

    def update(
        self, entries: Iterable[Entry], removed: Collection[int], bookmark: Bookmark
    ) -> None:
        with self._reporting_failure(), self._store.write_lock():
            require_epoch(self.bookmark(), bookmark)
            with _transaction(self._store.open(), bookmark) as writer:
                for stale_id in (BOOKMARK_ID, *removed):
                    writer.delete_documents_by_term("id", stale_id)
                for entry in entries:
                    writer.delete_documents_by_term("id", entry.id)
                    writer.add_document(_document(entry))
            self._refresh()

    def rebuild(self, entries: Iterable[Entry], bookmark: Bookmark) -> None:
        with self._reporting_failure(), self._store.write_lock():
            with (
                self._store.replacing(readable=self._refresh() is not None) as index,
                _transaction(index, bookmark) as writer,
            ):
                writer.delete_all_documents()
                for entry in entries:
                    writer.add_document(_document(entry))
            self._refresh()
            self._damaged = False

    def search(
        self, text: str, limit: int, places: Collection[int] | None = None
    ) -> dict[int, float]:
        searcher, terms = self._searcher, query_terms(text)
        if searcher is None or not terms or limit <= 0:
            return {}
        query = _query(terms, places)
        with self._reporting_failure():
            # tantivy allocates for the whole limit, however few documents it holds.
            hits = searcher.search(query, min(limit, searcher.num_docs), count=False).hits
            ids = cast(list[int], searcher.fast_field_values("id", [hit[1] for hit in hits]))
        return {id_: score / K1_PLUS_ONE for id_, (score, _) in zip(ids, hits, strict=True)}

    def close(self) -> None:
        self._searcher = None

    def _refresh(self) -> Bookmark | None:
        """Move searches to the last commit and return its bookmark, if it can be read."""
        with self._refreshing:
            try:
                searcher = self._store.last_commit()
                bookmark = _read_bookmark(searcher)
            except BaseException as error:
                if not _is_index_failure(error):
                    raise
                self._searcher = None
                return None
            self._searcher = searcher
            return bookmark

    @contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            if not _is_index_failure(error):
                raise
            self._damaged = True  # whatever the cause, a rebuild is the way back
            cause = " ".join(str(error).split())
            raise IndexUnavailable(f"The keyword index failed: {cause}") from error


@contextmanager
def _transaction(index: Index, bookmark: Bookmark) -> Iterator[IndexWriter]:
    """Commit the changes together with their bookmark, or not at all."""
    writer = index.writer(WRITER_HEAP_BYTES, num_threads=1)
    try:
        yield writer
        mark = {"epoch": bookmark.epoch.encode(), "revision": bookmark.revision}
        writer.add_document(Document(id=BOOKMARK_ID, terms=NO_TERMS, **mark))
        writer.commit()
    finally:
        # Also releases the writer. Dropping it instead would cancel every merge.
        writer.wait_merging_threads()


def _document(entry: Entry) -> Document:
    return Document(id=entry.id, place=entry.place_id, terms=document_terms(entry.text))


def _read_bookmark(searcher: Searcher) -> Bookmark:
    [(_, address)] = searcher.search(Query.term_query(SCHEMA, "id", BOOKMARK_ID), 1).hits
    mark = searcher.doc(address)
    return Bookmark(mark["epoch"][0].decode(), mark["revision"][0])


def _query(terms: list[str], places: Collection[int] | None) -> Query:
    any_term = Query.boolean_query(
        [(Occur.Should, Query.term_query(SCHEMA, "terms", term, "freq")) for term in terms]
    )
    if places is None:
        return any_term
    in_places = Query.const_score_query(Query.term_set_query(SCHEMA, "place", list(places)), 0)
    return Query.boolean_query([(Occur.Must, any_term), (Occur.Must, in_places)])


def _is_index_failure(error: BaseException) -> bool:
    # A Rust panic arrives as a BaseException whose class cannot be imported.
    return isinstance(error, OSError | ValueError) or type(error).__name__ == "PanicException"
