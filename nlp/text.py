"""Cuts text into sentences and words, keeping character offsets."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tokenizers import Tokenizer

Span = tuple[int, int]  # the end is excluded

LONGEST_SENTENCE = 400  # characters; text without punctuation is cut at a space
_WORD = re.compile(r"\w+(?:['’]\w+)*|[^\w\s]")
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b[MD]r)(?<!\bMrs)(?<!\bSt)(?<!\bvs)(?<!\be\.g)(?<![.!?])"
    r"[.!?]++[\"')]*+(?=\s+\w|(?-i:[A-Z][a-z ]))|[\n。]"
)
_PIECE = re.compile(rf"\S(?:.{{0,{LONGEST_SENTENCE - 2}}}\S)?(?=\s|$)|\S{{{LONGEST_SENTENCE}}}")


class Words(NamedTuple):
    """A text's token ids, and where each word lies among its characters and its tokens."""

    ids: list[int]
    spans: list[Span]
    firsts: list[int]
    lasts: list[int]


def sentences(text: str) -> list[Span]:
    return list(_sentences(text))


def _sentences(text: str) -> Iterator[Span]:
    start = 0
    for end in [*(found.end() for found in _SENTENCE_END.finditer(text)), len(text)]:
        yield from (piece.span() for piece in _PIECE.finditer(text, start, end))
        start = end


def split_words(tokenizer: Tokenizer, text: str) -> Words:
    encoding = tokenizer.encode(text)
    words = Words(encoding.ids, [], [], [])
    for word in _WORD.finditer(text):
        first, last = encoding.char_to_token(word.start()), encoding.char_to_token(word.end() - 1)
        if first is not None and last is not None:  # tokenizers drop invisible characters
            words.spans.append(word.span())
            words.firsts.append(first)
            words.lasts.append(last)
    return words


def overlap(a: Span, b: Span) -> bool:
    return a[0] < b[1] and b[0] < a[1]
