"""Predicts the stars that a review's author would give."""

import re
import unicodedata
from dataclasses import dataclass

from tokenizers import Tokenizer

from nlp.runtime import Runtime

SURE = 0.45  # below this chance of being right, the author is asked
HEAD_TOKENS, TAIL_TOKENS = 64, 112  # a long review gives its verdict first or last
_PICTOGRAPH = re.compile("[\u2600-\u2bff\U0001f300-\U0001faff]")


def encode(tokenizer: Tokenizer, text: str) -> list[int]:
    """Return the token ids that the star model reads, in training and in service."""
    # The vocabulary has no emoji, but it can read their names.
    spelt = _PICTOGRAPH.sub(lambda found: f" {unicodedata.name(found[0], '').lower()} ", text)
    ids: list[int] = tokenizer.encode(spelt).ids
    return ids[:HEAD_TOKENS] + ids[HEAD_TOKENS:][-TAIL_TOKENS:]


@dataclass(frozen=True)
class Rating:
    probabilities: tuple[float, ...]  # of one star, up to five
    sure: bool

    @property
    def stars(self) -> int:
        return 1 + self.probabilities.index(max(self.probabilities))

    @property
    def expected(self) -> float:
        return sum(stars * chance for stars, chance in enumerate(self.probabilities, 1))


class StarModel:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.version = runtime.version

    def rate(self, text: str) -> Rating:
        ids = encode(self._runtime.tokenizer, text)
        probabilities = tuple(self._runtime.run(ids)[0].tolist())
        return Rating(probabilities, max(probabilities) >= SURE and self._reads(text))

    def _reads(self, text: str) -> bool:
        """The vocabulary is English, so few words of another language are in it whole."""
        words = re.findall(r"[^\W\d_]{2,}", text[:400].lower())
        known = [len(w) > 2 and self._runtime.tokenizer.token_to_id(w) is not None for w in words]
        return sum(known) >= 0.35 * len(known) > 0
