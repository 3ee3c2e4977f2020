"""Seeded stress sets for star models, made from any rated reviews.

They are in the spirit of the challenge sets of "Yelp Me Rate This", which are not public.
"""

import random
from collections.abc import Sequence

from bot.retraining.examples import Example
from nlp import LONGEST_TEXT
from nlp.training.noise import with_typos

ROWS = 200
TYPO_RATE = 0.3
SINGLE_CLASS = 2  # the rarest rating, which a model that leans on the common ones gets wrong
LONG = 3000  # characters
_PREAMBLE = (
    "We came on a Tuesday after the afternoon lecture.",
    "There were four of us, and a fifth joined later.",
    "It is on the second floor, next to the lifts.",
    "You order at the counter and take a number.",
    "I had walked past it for most of the term.",
    "The menu is on a board above the till.",
    "My cousin was in town for the week, so she came along.",
    "We took the bus from the north gate and walked the rest.",
    "They take cards and cash.",
    "It had been raining since the morning.",
    "We sat at a table by the wall.",
    "The unit used to be a bookshop.",
)


def stress_sets(rows: Sequence[Example], seed: int) -> dict[str, list[Example]]:
    draw = random.Random(seed)
    shuffled = draw.sample(rows, len(rows))
    texts = {stars: [text for text, label in shuffled if label == stars] for stars in range(1, 6)}

    def lengthened(text: str, stars: int) -> str:
        while len(text) < LONG:
            text += " " + draw.choice(texts[stars])
        return text[:LONGEST_TEXT]

    def delayed(text: str) -> str:
        return " ".join([*draw.choices(_PREAMBLE, k=30), text])

    some = shuffled[:ROWS]
    sets = {
        "typos": [Example(with_typos(text, draw, TYPO_RATE), stars) for text, stars in some],
        "one_class": [Example(text, SINGLE_CLASS) for text in texts[SINGLE_CLASS][:ROWS]],
        "very_long": [Example(lengthened(text, stars), stars) for text, stars in some],
        "verdict_last": [Example(delayed(text), stars) for text, stars in some],
    }
    return {name: examples for name, examples in sets.items() if examples}
