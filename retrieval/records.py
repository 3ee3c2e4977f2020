"""Packs what the ranker needs of a review into two arrays, one of sentences and one of terms.

They are made once and stored as bytes, so a question unpacks a hundred reviews in one call.
"""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrieval.keyword.analysis import document_terms

Floats = NDArray[np.floating[Any]]  # float32, which numpy's stubs cannot follow through arithmetic
Ints = NDArray[np.int64]
Span = tuple[int, int]

FORMAT = 2  # raise it when the arrays or the analysis change, and records are made again
DIMENSIONS = 384
TOPICS = 8
VECTOR_SCALE = 400  # the parts of a unit vector this long stay well within 127 / 400

# Confidences are stored out of 100.
SENTENCE = np.dtype(
    [
        ("span", "<u2", 2),
        ("terms", "<u2"),
        ("praise", "u1", TOPICS),
        ("complaint", "u1", TOPICS),
        ("vector", "i1", DIMENSIONS),
    ]
)
TERM = np.dtype(
    [
        ("hash", "<u4"),
        ("form", "<u4"),  # the same, of the word before stemming
        ("praise", "u1"),
        ("complaint", "u1"),
        ("tagged", "u1"),
        ("share", "u1"),  # of a tag's target: "rice" is half of "chicken rice"
        ("negated", "?"),
    ]
)


class Opinion(NamedTuple):
    target: Span
    opinion: Span
    sentiment: str
    topic: int
    confidence: float


def term_hashes(text: str, *, stem: bool = True) -> list[int]:
    """Never empty: a text without terms has one that no question matches."""
    return [zlib.crc32(term.encode()) for term in document_terms(text, stem=stem).split()]


_NEGATIONS = set(term_hashes("no not never without isn't wasn't aren't weren't don't didn't"))
_SIDES = {"positive": "praise", "negative": "complaint"}


def pack(
    text: str, spans: Sequence[Span], vectors: Iterable[Floats], opinions: Sequence[Opinion]
) -> tuple[bytes, bytes]:
    sentences, terms = np.zeros(len(spans), SENTENCE), []
    for sentence, (start, end), vector in zip(sentences, spans, vectors, strict=True):
        inside = [opinion for opinion in opinions if start <= opinion.target[0] < end]
        terms.append(_terms(text, text[start:end], inside))
        sentence["span"], sentence["terms"] = (start, end), len(terms[-1])
        sentence["vector"] = np.clip(np.rint(vector * VECTOR_SCALE), -127, 127)
        for opinion in inside:
            if side := _SIDES.get(opinion.sentiment):
                strongest = max(sentence[side][opinion.topic], 100 * opinion.confidence)
                sentence[side][opinion.topic] = strongest
    return sentences.tobytes(), b"".join(part.tobytes() for part in terms)


def unpack(packed: Sequence[bytes], kind: np.dtype[Any]) -> tuple[NDArray[Any], Ints]:
    """Return all the rows, and how many came from each review."""
    counts = np.fromiter(map(len, packed), np.int64, len(packed)) // kind.itemsize
    return np.frombuffer(b"".join(packed), kind), counts


def _terms(text: str, sentence: str, opinions: Sequence[Opinion]) -> NDArray[Any]:
    hashes = term_hashes(sentence)
    terms = np.zeros(len(hashes), TERM)
    terms["hash"], terms["form"] = hashes, term_hashes(sentence, stem=False)
    terms["negated"] = [
        not _NEGATIONS.isdisjoint(hashes[max(0, at - 2) : at]) for at in range(len(hashes))
    ]

    def raise_to(field: str, value: float, words: list[int]) -> None:
        terms[field] = np.maximum(terms[field], [100 * value * (h in words) for h in hashes])

    for opinion in opinions:
        target = term_hashes(text[slice(*opinion.target)])
        both = target + term_hashes(text[slice(*opinion.opinion)])
        raise_to("share", 1 / len(target), target)
        raise_to("tagged", opinion.confidence, both)
        if side := _SIDES.get(opinion.sentiment):
            raise_to(side, opinion.confidence, both)
    return terms
