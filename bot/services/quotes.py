"""Picks the words of a review that back a claim. They are never rephrased."""

import re
from collections.abc import Container, Iterable
from typing import NamedTuple

from nlp.text import sentences
from storage.columns import SENTIMENTS
from storage.schema import Tag
from storage.tallies import Example

BEST_LENGTH = 70  # characters
LONGEST = 160
_HEDGE = re.compile(r"\b(?:but|however|(?:al)?though|if|would|used to)\b", re.IGNORECASE)


class Quote(NamedTuple):
    text: str
    review_id: int
    place_id: int


def best(examples: Iterable[Example], used: Container[str] = ()) -> Quote | None:
    """Prefer a sure tag that the stars bear out, in a short, one-sided, unused sentence."""

    def merit(example: Example, quote: Quote) -> float:
        borne_out = SENTIMENTS[example.tag.sentiment] * (example.stars - 3) > 0
        hedged = _HEDGE.search(quote.text) is not None
        length = abs(len(quote.text) - BEST_LENGTH) / 600
        return example.tag.confidence + (borne_out - hedged) / 10 - length - (quote.text in used)

    quotes = [(e, Quote(around(e.tag, e.text), e.tag.review_id, e.place_id)) for e in examples]
    return max(quotes, key=lambda pair: merit(*pair))[1] if quotes else None


def around(tag: Tag, text: str) -> str:
    """Return the tag's sentence or, if that is long, the part of it that holds the tag."""
    first, last = min(tag.target_start, tag.opinion_start), max(tag.target_end, tag.opinion_end)
    spans = [(start, end) for start, end in sentences(text) if start < last and first < end]
    start, end = spans[0][0], spans[-1][1]
    if end - start <= LONGEST:
        return text[start:end]
    margin = max(30, (LONGEST - (last - first)) // 2)
    cut_start = text.find(" ", first - margin, first) + 1 if first - start > margin else 0
    cut_end = text.rfind(" ", last, last + margin) if end - last > margin else -1
    opening, closing = "…" * (cut_start > 0), "…" * (cut_end > 0)
    return opening + text[cut_start or start : cut_end if cut_end > 0 else end] + closing
