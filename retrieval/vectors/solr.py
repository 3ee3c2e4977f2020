"""The vector index in Solr's dense field: one document a sentence."""

import json
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

import numpy as np

from retrieval.query import Query
from retrieval.records import Floats
from retrieval.solr.collection import Document, SolrCollection, any_of, batches
from retrieval.vectors import Entry, codes

SUFFIX = "_vectors"
MAX_ROWS = 10_000  # Lucene allocates for the whole limit


class SolrVectors(SolrCollection[Entry]):
    """A `VectorIndex` in a collection beside the one at `urls`."""

    def __init__(self, urls: str) -> None:
        super().__init__(urls, SUFFIX)

    def search(self, query: Query, limit: int) -> list[int]:
        if query.places is not None and not query.places:
            return []
        code, rows = codes.encode_query(query), min(limit, MAX_ROWS)
        params = {"bits": json.dumps(np.unpackbits(code).tolist(), separators=(",", ":"))}
        knn = f"!knn f=vector topK={rows} v=$bits"
        if query.places is not None:
            params["places"] = any_of("place", query.places)
            knn += " preFilter=$places"
        # A walk of the graph can miss a lone complaint amid praise, so that side gets its own.
        walks = [knn, *(f"{knn} preFilter=side:{side}" for side in codes.sides(code))]
        either = " ".join(f"should='{{{walk}}}'" for walk in walks)
        hits = self._select(f"{{!bool {either}}}", fl="review", rows=rows, **params)
        return list(dict.fromkeys(hit["review"] for hit in hits))

    def centroid(self, place_id: int) -> Floats:
        hits = self._select(f"place:{place_id}", fl="code", sort="review desc", rows=codes.LATEST)
        packed = bytes.fromhex("".join(hit["code"] for hit in hits))
        return codes.direction(np.frombuffer(packed, np.uint8).reshape(-1, codes.CODE_BYTES))

    def _documents(self, entries: Iterable[Entry]) -> Iterator[Document]:
        for entry in entries:
            for number, code in enumerate(codes.encode([entry]).codes):
                yield {
                    "id": f"{entry.id}-{number}",
                    "review": entry.id,
                    "place": str(entry.place_id),
                    "side": codes.sides(code),
                    "vector": np.unpackbits(code).tolist(),
                    "code": code.tobytes().hex(),  # for centroids; far smaller than a stored vector
                }

    def _make_way(self, entries: Collection[Entry], removed: Collection[int]) -> None:
        # An edit may leave a review with fewer sentences.
        for ids in batches(chain(removed, (entry.id for entry in entries))):
            self._writer.delete(q=any_of("review", ids))
