"""A judged question with its candidates, from which a ranker is trained or scored."""

from collections.abc import Mapping
from dataclasses import dataclass

from retrieval.catalogue import Catalogue
from retrieval.metrics import measure
from retrieval.pool import Pool
from retrieval.query import Query
from retrieval.ranking import Ranking
from retrieval.ranknet import Scorer


@dataclass(frozen=True)
class Case:
    """Grades are by id. Above 0 is relevant, and what is not graded counts as 0."""

    source: str
    group: str  # cases of one group are held out together
    query: Query
    pool: Pool | None
    catalogue: Catalogue
    reviews: Mapping[int, float]
    places: Mapping[int, float]

    def ranked(self, ranker: Scorer) -> Ranking:
        return Ranking(self.query, self.pool, self.catalogue, ranker)

    def measure(self, ranker: Scorer) -> dict[str, float] | None:
        """Score the reviews' order if they are judged, or else the places'."""
        ranking, grades = self.ranked(ranker), self.reviews or self.places
        relevant = {item for item, grade in grades.items() if grade > 0}
        if not relevant:
            return None
        ids = [hit.id for hit in (ranking.reviews() if self.reviews else ranking.places())]
        candidates = ids if self.reviews or not self.pool else self.pool.places
        recall = len(relevant.intersection(candidates)) / len(relevant)
        return measure(ids, relevant) | {"candidate_recall": recall}
