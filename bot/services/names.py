"""Finds places' names in what people type."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from nlp.text import Span, overlap

# Scripts without spaces are matched a character at a time; Indic vowel signs are not \w.
_WORD = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]|&|(?:(?![\u3040-\u9fff])[\w\u0300-\u036f\u0900-\u0e7f]|['’](?=\w))+"
)
_DROPPED = re.compile("['’\u0300-\u036f]")
_KINDS_OF_PLACE = frozenset(
    "canteen hall court food deck commons terrace yard stall cafe cafeteria kitchen restaurant "
    "centre center plaza".split()
)
LEADS_TO_A_PLACE = frozenset(("at", "from", "in", "near", "around"))


_SETS_ASIDE = re.compile(
    r"\b(?:not|than|unlike|except|besides?|excluding|vs|opposite|beats|instead of|next to)"
    r"(?: (?:at|from|in|the))* $",
    re.IGNORECASE,
)


class Mention(NamedTuple):
    span: Span
    places: tuple[int, ...]  # several, if they share the name
    after: str  # the word before it
    typos: int
    set_aside: bool  # as in "better than X" or "not at X"


def key(name: str) -> str:
    """Give "Café Zoë's" and "cafe zoes" the same form."""
    return " ".join(word for word, _ in _words(name)) or name.casefold().strip()


def _words(text: str) -> Iterator[tuple[str, Span]]:
    for found in _WORD.finditer(text):
        word = found[0].casefold()
        word = _DROPPED.sub("", word if word.isascii() else unicodedata.normalize("NFKD", word))
        if word:
            yield "and" if word == "&" else word, found.span()


class NameIndex:
    def __init__(self, names: Iterable[tuple[str, int]] = ()) -> None:
        self._exact: dict[str, list[int]] = defaultdict(list)
        self._squashed: dict[str, list[int]] = defaultdict(list)
        self._shortened: dict[str, list[int]] = defaultdict(list)  # "lakeside" for Lakeside Hall
        self._by_initial: dict[str, list[str]] = defaultdict(list)
        self._most_words = 1
        for name, place in names:
            self.add(name, place)

    def add(self, name: str, place: int) -> None:
        words = key(name).split()
        if not words or place in self._exact[" ".join(words)]:
            return
        self._exact[" ".join(words)].append(place)
        self._most_words = min(max(self._most_words, len(words)), 12)
        for form in {"".join(words), "".join(words[1:] if words[0] == "the" else words)} - {""}:
            self._squashed[form].append(place)
            self._by_initial[form[0]].append(form)
        while words and words[-1] in _KINDS_OF_PLACE:
            words.pop()
            self._shortened["".join(words)].append(place)

    def exactly(self, name: str) -> list[int]:
        return self._exact.get(key(name), [])

    def similar(self, name: str, limit: int, at_least: int = 65) -> list[int]:
        found = process.extract(
            key(name[:100]),
            list(self._exact),
            scorer=fuzz.WRatio,
            limit=limit,
            score_cutoff=at_least,
        )
        return list(dict.fromkeys(place for name, _, _ in found for place in self._exact[name]))

    def mentions(self, text: str) -> list[Mention]:
        """Return the names in `text`, in order. Where two overlap, the closer and longer wins."""
        kept: list[Mention] = []
        found = sorted(self._find(text), key=lambda m: (m.span[0] - m.span[1]) + 6 * m.typos)
        for mention in found:
            if not any(overlap(mention.span, other.span) for other in kept):
                kept.append(mention)
        return sorted(kept)

    def _find(self, text: str) -> Iterator[Mention]:
        words = list(_words(text))
        for at, (_, (start, _)) in enumerate(words):
            before, typed = words[at - 1][0] if at else "", ""
            for word, (_, end) in words[at : at + self._most_words + 1]:
                typed += word
                places, typos = self._match(typed, introduced=before in LEADS_TO_A_PLACE)
                if not places and not text[:start].strip() and not text[end:].strip():
                    places = self._shortened.get(typed, [])
                if places:
                    aside = _SETS_ASIDE.search(text, max(0, start - 30), start) is not None
                    yield Mention((start, end), tuple(dict.fromkeys(places)), before, typos, aside)

    def _match(self, typed: str, introduced: bool) -> tuple[list[int], int]:
        if typed in self._squashed:
            return self._squashed[typed], 0
        if typed.endswith("s") and len(typed) > 4 and typed[:-1] in self._squashed:
            return self._squashed[typed[:-1]], 0
        if introduced and typed in self._shortened:
            return self._shortened[typed], 0
        # Short names are one slip away from ordinary words, unless "at" says a name is coming.
        allowed = 2 if len(typed) >= 12 else 1 if len(typed) >= (5 if introduced else 8) else 0
        names = self._by_initial.get(typed[0]) if allowed else None
        near = process.extract(typed, names or [], scorer=OSA.distance, score_cutoff=allowed)
        # Canteen 12 is no typo of Canteen 11, nor Canteen B of Canteen A.
        near = [n for n in near if _digits(n[0]) == _digits(typed) and not _sibling(n[0], typed)]
        typos = int(near[0][1]) if near else 0
        return [p for name, d, _ in near if d == typos for p in self._squashed[name]], typos


def _digits(name: str) -> list[str]:
    return re.findall(r"\d", name)


def _sibling(name: str, typed: str) -> bool:
    return name[:-1].endswith(tuple(_KINDS_OF_PLACE)) and typed.startswith(name[:-1])
