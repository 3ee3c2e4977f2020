"""Reads what a message is for and, if it asks something, what it asks."""

from dataclasses import dataclass
from itertools import groupby

from nlp.runtime import Runtime
from nlp.tags import TOPICS
from nlp.text import Span, split_words

INTENTS = ("review", "question", "other")
WISHES = ("praise", "complaints", "either")  # the opinions that would answer a question
ROLES = ("none", "sought", "unwanted")  # of each word in a question
LONGEST = 300  # characters read; the opening says what a message is


@dataclass(frozen=True)
class Reading:
    """Each mapping holds probabilities."""

    intents: dict[str, float]
    wishes: dict[str, float]
    topics: dict[str, float]
    sought: list[Span]
    unwanted: list[Span]

    @property
    def intent(self) -> str:
        return max(self.intents, key=self.intents.__getitem__)


class IntentModel:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def read(self, text: str) -> Reading:
        words = split_words(self._runtime.tokenizer, text[:LONGEST])
        intents, wishes, topics, roles = self._runtime.run(words.ids)
        phrases: dict[str, list[Span]] = {role: [] for role in ROLES}
        marked = zip(roles[words.firsts].argmax(-1), words.spans, strict=True)
        for role, run in groupby(marked, key=lambda word: word[0]):
            spans = [span for _, span in run]
            phrases[ROLES[role]].append((spans[0][0], spans[-1][1]))
        return Reading(
            intents=dict(zip(INTENTS, intents.tolist(), strict=True)),
            wishes=dict(zip(WISHES, wishes.tolist(), strict=True)),
            topics=dict(zip(TOPICS, topics.tolist(), strict=True)),
            sought=phrases["sought"],
            unwanted=phrases["unwanted"],
        )
