"""The keyword index on Apache Solr: one document a review."""

from collections.abc import Collection, Iterable, Iterator

from retrieval.keyword import Entry
from retrieval.keyword.analysis import document_terms, query_terms
from retrieval.solr.collection import Document, SolrCollection, any_of, batches

MAX_ROWS = 2**31 - 1


class SolrIndex(SolrCollection[Entry]):
    """A `KeywordIndex` in the collection at `urls`."""

    def search(
        self, text: str, limit: int, places: Collection[int] | None = None
    ) -> dict[int, float]:
        terms = query_terms(text)
        if not terms or limit <= 0 or (places is not None and not places):
            return {}
        rows = min(limit, MAX_ROWS)
        # Not counting every match lets Lucene skip those that cannot reach the top.
        params = {"df": "terms", "fl": "id,score", "rows": rows, "minExactCount": rows}
        if places is not None:
            params["fq"] = any_of("place", places)
        hits = self._select(" ".join(f'"{term}"' for term in terms), **params)
        return {int(hit["id"]): hit["score"] for hit in hits}

    def _documents(self, entries: Iterable[Entry]) -> Iterator[Document]:
        for entry in entries:
            terms = document_terms(entry.text)
            yield {"id": str(entry.id), "place": str(entry.place_id), "terms": terms}

    def _make_way(self, entries: Collection[Entry], removed: Collection[int]) -> None:
        for ids in batches(map(str, removed)):
            self._writer.delete(id=ids)
