"""Predicts the stars that a review's author would give."""

import json
import re
import unicodedata
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

import numpy as np
from tokenizers import Tokenizer

from nlp.runtime import Runtime

SURE = 0.45  # below this chance of being right, the author is asked
# What each guess earns under each truth, so that a close call goes to the less extreme rating.
NEAR_CREDIT = 2 * np.eye(5) + np.eye(5, k=1) + np.eye(5, k=-1)
DESIGN_FILE = "design.json"
_PICTOGRAPH = re.compile("[\u2600-\u2bff\U0001f300-\U0001faff]")
_WORD_STARTS = ("", "Ġ", "▁")  # as WordPiece, byte-level BPE and SentencePiece mark them


@dataclass(frozen=True)
class Intake:
    """How a text becomes token ids, in training and in service."""

    cleaner: Literal["emoji", "none", "rules", "stems"] = "emoji"
    head: int = 64  # tokens read from each end: a long review gives its verdict first or last
    tail: int = 112

    def prepare(self, text: str) -> str:
        if self.cleaner == "emoji":  # the vocabulary has none, but it can read their names
            return _PICTOGRAPH.sub(lambda sign: f" {unicodedata.name(sign[0], '').lower()} ", text)
        if self.cleaner == "none":
            return text
        from nlp.cleaning import clean, stemmed

        return stemmed(clean(text)) if self.cleaner == "stems" else clean(text)

    def ids(self, tokenizer: Tokenizer, text: str) -> list[int]:
        return tokenizer.encode(self.prepare(text)).ids or [0]  # cleaning may leave nothing

    def window(self, ids: list[int]) -> list[int]:
        return ids[: self.head] + ids[max(self.head, len(ids) - self.tail) :]


@dataclass(frozen=True)
class Rating:
    stars: int
    probabilities: tuple[float, ...]  # of one star, up to five
    sure: bool

    @property
    def confidence(self) -> float:
        return self.probabilities[self.stars - 1]

    @property
    def expected(self) -> float:
        return sum(stars * chance for stars, chance in enumerate(self.probabilities, 1))


class StarModel:
    def __init__(self, folder: Path) -> None:
        self._runtime = Runtime.load(folder)
        design = json.loads((folder / DESIGN_FILE).read_bytes())
        self._intake = Intake(**{field.name: design[field.name] for field in fields(Intake)})
        self._credit = NEAR_CREDIT if design["loss"] == "ordinal" else np.eye(5)
        self.version = self._runtime.version

    def rate(self, text: str) -> Rating:
        ids = self._intake.ids(self._runtime.tokenizer, text)
        [chances] = self._runtime.run(self._intake.window(ids), ids)
        best, probabilities = int((self._credit @ chances).argmax()), tuple(chances.tolist())
        return Rating(1 + best, probabilities, probabilities[best] >= SURE and self._reads(text))

    def _reads(self, text: str) -> bool:
        """The vocabulary is English, so few words of another language are in it whole."""
        words = re.findall(r"[^\W\d_]{2,}", self._intake.prepare(text[:400]).lower())
        find = self._runtime.tokenizer.token_to_id
        known = [len(w) > 2 and any(find(mark + w) for mark in _WORD_STARTS) for w in words]
        return sum(known) >= 0.35 * len(known) > 0
