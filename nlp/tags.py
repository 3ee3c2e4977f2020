"""Finds what a review gives an opinion on, and the opinion."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nlp.labels import label, subject
from nlp.runtime import Runtime
from nlp.text import Span, overlap, sentences, split_words

SENTIMENTS = ("negative", "neutral", "positive")
TOPICS = ("food", "price", "portion", "wait", "service", "cleanliness", "ambience", "other")
THRESHOLD = 0.45  # chosen on the dev files
WINDOW = 160  # characters; short sentences share one pass through the model


@dataclass(frozen=True)
class Tag:
    label: str  # "not-good-food"
    subject: str  # the target, in the form that its variants are counted under
    target_span: Span
    opinion_span: Span
    sentiment: str
    topic: str
    confidence: float


class Tagger:
    version: str

    def tag(self, text: str) -> list[Tag]:
        raise NotImplementedError


class SpanTagger(Tagger):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.version = runtime.version

    def tag(self, text: str) -> list[Tag]:
        tags = [tag for window in _windows(text) for tag in self._tag_window(text, window)]
        return sorted(tags, key=lambda tag: (tag.target_span, tag.opinion_span))

    def _tag_window(self, text: str, window: Span) -> list[Tag]:
        words = split_words(self._runtime.tokenizer, text[slice(*window)])
        if len(words.spans) < 2:
            return []
        targets, opinions, relations, topics = self._runtime.run(
            words.ids, words.firsts, words.lasts
        )

        def characters(first: int, last: int) -> Span:
            return window[0] + words.spans[first][0], window[0] + words.spans[last][1]

        related = 1 - relations[..., 0]
        tags: list[Tag] = []
        for t, o in sorted(np.argwhere(related > THRESHOLD).tolist(), key=lambda at: -related[*at]):
            target, opinion = characters(*targets[t]), characters(*opinions[o])
            if overlap(target, opinion) or any(
                overlap(target, kept.target_span) and overlap(opinion, kept.opinion_span)
                for kept in tags
            ):
                continue
            tags.append(
                Tag(
                    label=label(text, target, opinion),
                    subject=subject(text[slice(*target)]),
                    target_span=target,
                    opinion_span=opinion,
                    sentiment=SENTIMENTS[relations[t, o, 1:].argmax()],
                    topic=TOPICS[topics[t, o].argmax()],
                    confidence=float(related[t, o]),
                )
            )
        return tags


def _windows(text: str) -> Iterator[Span]:
    window: Span | None = None
    for start, end in sentences(text):
        if window and end - window[0] > WINDOW:
            yield window
            window = None
        window = (window[0] if window else start, end)
    if window:
        yield window
