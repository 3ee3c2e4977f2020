"""The adjective-noun rule of Le and Hui, "Machine Learning for Food Review and Recommendation"."""

import threading
from collections.abc import Callable, Iterable, Iterator

import spacy
from spacy.tokens import Doc, Token

from nlp.labels import label, subject
from nlp.stars import Rating
from nlp.tags import Tag, Tagger
from nlp.text import Span
from nlp.topics import weak_topic

PIPELINE = "en_core_web_sm"
NOUNS = ("NOUN", "PROPN")
NEUTRAL = 2.7, 3.3  # expected stars

Pairing = Callable[[Doc], Iterable[tuple[Token, Token]]]  # gives (noun, adjective)


def by_dependency(doc: Doc) -> Iterator[tuple[Token, Token]]:
    """Pair "hot soup" (amod) and "the soup is hot" (acomp)."""
    for word in (word for word in doc if word.pos_ == "ADJ"):
        if word.dep_ == "amod":
            yield word.head, word
        elif word.dep_ == "acomp":
            subjects = (t for t in word.head.subtree if t.dep_ == "nsubj" and t.pos_ in NOUNS)
            # The subtree may hold other clauses, so the verb's own subject goes first.
            if noun := min(subjects, key=lambda t: t.head != word.head, default=None):
                yield noun, word


class RuleTagger(Tagger):
    """The paper colours every tag by its review's stars. Here each is rated by itself."""

    version = "rules"

    def __init__(self, rate: Callable[[str], Rating], pairing: Pairing = by_dependency) -> None:
        self._parser = spacy.load(PIPELINE, exclude=["ner", "lemmatizer"])
        self._rate, self._pairing, self._parsing = rate, pairing, threading.Lock()

    def tag(self, text: str) -> list[Tag]:
        # Outside a memory zone, spaCy keeps every word that it has ever seen.
        with self._parsing, self._parser.memory_zone():
            pairs = [
                (_whole_name(noun), (word.idx, word.idx + len(word)), _is_negated(word))
                for noun, word in self._pairing(self._parser(text))
                if not noun.is_space
            ]
        return [self._tag(text, *pair) for pair in sorted(pairs)]

    def _tag(self, text: str, target: Span, opinion: Span, negated: bool) -> Tag:
        words = label(text, target, opinion)
        words = f"not-{words}" if negated and not words.startswith("not-") else words
        phrase = words.replace("-", " ")
        stars = self._rate(phrase).expected
        return Tag(
            label=words,
            subject=subject(text[slice(*target)]),
            target_span=target,
            opinion_span=opinion,
            sentiment="negative"
            if stars < NEUTRAL[0]
            else "positive"
            if stars > NEUTRAL[1]
            else "neutral",
            topic=weak_topic(phrase) or "food",
            confidence=1,
        )


def _whole_name(noun: Token) -> Span:
    """ "Chicken rice" is not rice."""
    first = noun
    while first.i and (before := first.nbor(-1)).dep_ == "compound" and noun.is_ancestor(before):
        first = before
    return first.idx, noun.idx + len(noun)


def _is_negated(adjective: Token) -> bool:
    near = [adjective, adjective.head]
    if adjective.head.dep_ == "attr":  # "this is not good food"
        near.append(adjective.head.head)
    return any(child.dep_ == "neg" for word in near for child in word.children)
