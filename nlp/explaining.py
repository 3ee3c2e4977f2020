"""Finds the words that moved a star prediction, by leaving each out in turn."""

import re
from typing import NamedTuple

from nlp.stars import StarModel
from nlp.text import Span

SHOWN = 6
LEAST_EFFECT = 0.05  # stars; int8 arithmetic alone moves a prediction by a little less
MOST_TRIALS = 200  # a longer text is left out several words at a time
_WORD = re.compile(r"\w+(?:['’]\w+)*|[^\w\s\x00-\x7f]")  # or an emoji


class Influence(NamedTuple):
    words: str
    span: Span
    effect: float  # the expected stars with these words, less those without them


def explain(model: StarModel, text: str) -> list[Influence]:
    """Return the strongest first."""
    words = [found.span() for found in _WORD.finditer(text)]
    size = len(words) // (MOST_TRIALS + 1) + 1
    groups = (words[at : at + size] for at in range(0, len(words), size))
    spans = [(group[0][0], group[-1][1]) for group in groups]
    whole = model.rate(text).expected

    def effect(span: Span) -> float:
        return whole - model.rate(text[: span[0]] + text[span[1] :]).expected

    found = (
        Influence(text[slice(*span)], span, round(moved, 2))
        for span, moved in zip(spans, map(effect, spans), strict=True)
        if abs(moved) >= LEAST_EFFECT
    )
    return sorted(found, key=lambda influence: -abs(influence.effect))[:SHOWN]
