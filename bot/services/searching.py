"""Ranks the campus's reviews and places for a question."""

import math
from collections.abc import Collection, Sequence
from typing import Any

from bot.errors import Refusal
from bot.services.directory import Directory, DirectoryCache
from bot.services.indexing import Indexer
from bot.services.models import Models
from bot.services.understanding import Interpreter, Understanding
from nlp.intent import Reading
from retrieval import search
from retrieval.index import IndexUnavailable
from retrieval.pool import Candidate, Pool
from retrieval.query import Query
from retrieval.ranking import Ranking
from storage import reviews, search_records
from storage.database import Database


class Searcher:
    def __init__(
        self,
        database: Database,
        models: Models,
        directory: DirectoryCache,
        indexer: Indexer,
        interpreter: Interpreter,
    ) -> None:
        self._database, self._models, self._directory = database, models, directory
        self._indexer, self._interpreter = indexer, interpreter

    def understand(
        self,
        text: str,
        reading: Reading | None = None,
        patience: float | None = None,
        asked_at: float = math.inf,
    ) -> tuple[Understanding, Directory]:
        self._interpreter.anticipate(text)
        reading = reading or self._models.intent.read(text)
        self._interpreter.anticipate(" ".join(text[slice(*span)] for span in reading.sought))
        directory = self._directory.current(self._indexer.current(patience, asked_at))
        return self._interpreter.understand(text, directory, reading), directory

    def query(self, text: str, place: str | None = None) -> Query:
        """Understand a row of a query file, which may name the place to look in."""
        asked, directory = self.understand(text)
        if place:
            places = directory.called(place) or [directory.find(place)]
            asked = asked.within(directory.with_stalls([each.id for each in places]))
        return asked.query

    def gather(self, query: Query, depth: int = search.DEPTH) -> Pool | None:
        indexer = self._indexer
        try:
            return search.gather(query, indexer.keywords, indexer.vectors, self._load, depth)
        except IndexUnavailable:
            raise Refusal("Search is unavailable for a moment. Please ask again soon.") from None

    def rank(self, query: Query, depth: int = search.DEPTH) -> Ranking:
        pool = self.gather(query, depth)
        return Ranking(query, pool, self._indexer.profiles.catalogue, self._models.ranker)

    def results(self, text: str, place: str | None, limit: int) -> dict[str, list[dict[str, Any]]]:
        """Return the whole ranking, weak matches included, as `search --json` prints it."""
        if not text.strip():
            return {"places": [], "reviews": []}
        ranking = self.rank(self.query(text, place), max(search.DEPTH, limit))
        hits, directory = ranking.reviews()[:limit], self._directory.current()
        with self._database.read() as session:
            rows = reviews.published(session, [hit.id for hit in hits])

        def where(place_id: int) -> tuple[str, str | None]:
            return directory[place_id].name, directory[place_id].canteen

        return {
            "places": [
                dict(zip(("name", "canteen", "score"), (*where(hit.id), hit.score), strict=True))
                for hit in ranking.places()[:limit]
            ],
            "reviews": [
                {"id": r.public_id, "place": where(r.place_id)[0], "text": r.text, "score": h.score}
                for h in hits
                if (r := rows.get(h.id))
            ],
        }

    def _load(self, ids: Collection[int]) -> Sequence[Candidate]:
        with self._database.engine.connect() as connection:
            return search_records.candidates(connection, ids)
