"""Tagged sentences: evening out their sources' habits, and varying them for training."""

import random
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from nlp.tags import SENTIMENTS, TOPICS, Tagger
from nlp.text import Span, overlap
from nlp.topics import weak_topic
from nlp.training.noise import misspell

_INTENSIFIER = re.compile(
    r"(?:(?:very|so|really|too|super|pretty|extremely|absolutely|quite|incredibly|always|most"
    r"|a little|a bit|just|highly|definitely|totally|the)\s+)+(?=\w)(?!so\b)",
    re.IGNORECASE,
)
_TOKENISED_GAP = re.compile(r" (?=[.,!?;:)%]|n't|' ?(?:s|t|re|ve|m|ll|d)\b)|(?<=[($]) |(?<=\w ') ")
_OFTEN_LEFT_OUT = re.compile(r"\b(?:the|was|were|is|are|a) (?!n't)|[,.] ?(?= |$)", re.IGNORECASE)


@dataclass(frozen=True)
class Opinion:
    target: Span
    opinion: Span
    sentiment: str
    topic: str | None

    def moved(self, move: Callable[[int], int]) -> "Opinion":
        (a, b), (c, d) = self.target, self.opinion
        return replace(self, target=(move(a), move(b)), opinion=(move(c), move(d)))


@dataclass(frozen=True)
class Tagged:
    text: str
    opinions: tuple[Opinion, ...]

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Tagged":
        """Raises ValueError, TypeError or KeyError if the row is not in the tag files' layout."""
        text, opinions = row["text"], []
        for tag in row["tags"]:
            (a, b), (c, d) = tag["target_span"], tag["opinion_span"]
            if not (0 <= a < b <= len(text) and 0 <= c < d <= len(text)):
                raise ValueError("a span is empty or lies outside the text")
            topic = tag.get("topic") or weak_topic(f"{text[c:d]} {text[a:b]}", tag.get("category"))
            if tag["sentiment"] not in SENTIMENTS or topic not in (*TOPICS, None):
                raise ValueError("a tag has an unknown sentiment or topic")
            opinions.append(Opinion((a, b), (c, d), tag["sentiment"], topic))
        return cls(text, tuple(opinions))

    @classmethod
    def by(cls, tagger: Tagger, text: str) -> "Tagged":
        tags = tagger.tag(text)
        return cls(
            text, tuple(Opinion(t.target_span, t.opinion_span, t.sentiment, t.topic) for t in tags)
        )

    def __add__(self, other: "Tagged") -> "Tagged":
        shift = len(self.text) + 1
        later = (opinion.moved(lambda at: at + shift) for opinion in other.opinions)
        return Tagged(f"{self.text} {other.text}", (*self.opinions, *later))


def distinct(rows: Iterable[Tagged]) -> list[Tagged]:
    """Keep the first labelling of each sentence, since public sets share many."""
    kept: dict[str, Tagged] = {}
    for row in rows:
        kept.setdefault(re.sub(r"\W", "", row.text.lower()), row)
    return list(kept.values())


def without_intensifiers(row: Tagged) -> Tagged:
    """Trim "very good" to "good": sources disagree, and counting needs one form."""

    def trim(tag: Opinion) -> Opinion:
        found = _INTENSIFIER.match(row.text, *tag.opinion)
        return replace(tag, opinion=(found.end(), tag.opinion[1])) if found else tag

    return Tagged(row.text, tuple(map(trim, row.opinions)))


def as_typed(row: Tagged, draw: random.Random) -> Tagged:
    """Return the sentence as someone might type it in a chat."""
    spans = [span for tag in row.opinions for span in (tag.target, tag.opinion)]
    if draw.random() < 0.12:
        row = _rewrite(
            row,
            _OFTEN_LEFT_OUT,
            lambda found: found[0] if any(overlap(found.span(), s) for s in spans) else "",
        )
    if draw.random() < 0.6:
        row = _rewrite(row, _TOKENISED_GAP, lambda _: "")
    if draw.random() < 0.15:
        row = _rewrite(
            row, re.compile(r"\w+"), lambda w: misspell(w[0], draw) if draw.random() < 0.1 else w[0]
        )
    return row


def _rewrite(row: Tagged, pattern: re.Pattern[str], new: Callable[[re.Match[str]], str]) -> Tagged:
    growth: list[tuple[int, int]] = []

    def substitute(found: re.Match[str]) -> str:
        text = new(found)
        growth.append((found.end(), len(text) - len(found[0])))
        return text

    def move(at: int) -> int:
        return at + sum(grown for end, grown in growth if end <= at)

    text = pattern.sub(substitute, row.text)
    return Tagged(text, tuple(tag.moved(move) for tag in row.opinions))
