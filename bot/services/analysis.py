"""Puts what the models say of a review's text onto the review."""

from collections.abc import Iterable

from bot.services.models import Models
from nlp import tags
from nlp.stars import Rating
from nlp.text import sentences
from retrieval import records
from storage.schema import Review, Tag


class Analyst:
    def __init__(self, models: Models) -> None:
        self._models = models

    @property
    def versions(self) -> str:
        return f"{self._models.stars.version} {self._models.tags.version}"

    @property
    def record_version(self) -> str:
        return f"{records.FORMAT} {self._models.embedder.version}"

    def analyse(self, review: Review) -> Rating:
        """Set its predicted stars and its tags. The author's stars are left alone."""
        review.models = self.versions
        rating = self._models.beside(self._models.stars.rate, review.text)
        review.tags = _rows(self._models.tags.tag(review.text))
        review.predicted_stars = rating.result().stars
        review.expected_stars = rating.result().expected
        return rating.result()

    def search_record(self, review: Review) -> tuple[bytes, bytes]:
        text, spans = review.text, sentences(review.text)
        opinions = [
            records.Opinion(
                (tag.target_start, tag.target_end),
                (tag.opinion_start, tag.opinion_end),
                tag.sentiment,
                tags.TOPICS.index(tag.topic),
                tag.confidence,
            )
            for tag in review.tags
        ]
        vectors = [self._models.embedder.embed(text[start:end]) for start, end in spans]
        return records.pack(text, spans, vectors, opinions)


def _rows(found: Iterable[tags.Tag]) -> list[Tag]:
    return [
        Tag(
            label=tag.label,
            subject=tag.subject,
            sentiment=tag.sentiment,
            topic=tag.topic,
            confidence=tag.confidence,
            target_start=tag.target_span[0],
            target_end=tag.target_span[1],
            opinion_start=tag.opinion_span[0],
            opinion_end=tag.opinion_span[1],
        )
        for tag in found
    ]
