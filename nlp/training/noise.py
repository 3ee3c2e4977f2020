"""Makes tidy training text look typed on a phone."""

import random
import string


def misspell(word: str, draw: random.Random) -> str:
    """Drop, double, swap or replace one letter after the first."""
    if len(word) < 4 or not word.isalpha():
        return word
    at = draw.randrange(1, len(word) - 1)
    head, letter, following, tail = word[:at], word[at], word[at + 1], word[at + 2 :]
    slip = draw.choice(string.ascii_lowercase)
    middles = following, letter * 2 + following, following + letter, slip + following
    return head + draw.choice(middles) + tail


def with_typos(text: str, draw: random.Random, rate: float = 0.1) -> str:
    return " ".join(misspell(w, draw) if draw.random() < rate else w for w in text.split(" "))
