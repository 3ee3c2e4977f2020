"""A question, once it has been understood."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from retrieval.records import Floats

GENERIC = re.compile(
    r"\b(?:food|cuisine|dish(?:es)?|meals?|options?|places?|stalls?|restaurants?)\b"
)


class Wish(NamedTuple):
    """How likely it is that each kind of opinion is what the question is after."""

    praise: float
    complaints: float
    either: float

    @property
    def sign(self) -> float:
        return self.praise - self.complaints

    @property
    def is_for_complaints(self) -> bool:
        return self.complaints > 0.5

    @property
    def sentiment(self) -> str:
        """Of the tags that would answer."""
        return "negative" if self.is_for_complaints else "positive"


@dataclass(frozen=True)
class Query:
    text: str
    focus: str  # the thing asked about: "chicken rice" in "who has the worst chicken rice?"
    embeddings: Callable[[], Sequence[Floats]]  # of those two; it may have to wait for them
    wish: Wish
    topics: Floats
    unwanted: Sequence[str] = ()
    places: Collection[int] | None = None  # None is anywhere

    @property
    def vector(self) -> Floats:
        return self.embeddings()[0]

    @property
    def focus_vector(self) -> Floats:
        return self.embeddings()[1]

    @cached_property
    def keywords(self) -> str:
        """In "korean food" only "korean" must be found; in "good food", "food" must."""
        return GENERIC.sub("", self.focus).strip() or self.focus

    @property
    def is_bare(self) -> bool:
        """It only names a thing, so any word on that thing is better than no answer."""
        return self.text.strip(" ?!.") == self.focus and self.wish.complaints < 0.5
