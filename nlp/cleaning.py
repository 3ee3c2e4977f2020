"""The cleaning rules and the stemming of "Yelp Me Rate This", for the presets that use them."""

import re

from Stemmer import Stemmer

_DIGITS = "zero one two three four five six seven eight nine".split()
_CONTRACTIONS = {
    r"\b(w)on't\b": r"\1ill not",
    r"\b(c)an't\b": r"\1an not",
    r"\b(s)han't\b": r"\1hall not",
    r"\bain't\b": "is not",
    r"\b(let)'s\b": r"\1 us",
    r"\b(it|that|he|she|there|here|what|who|where|how)'s\b": r"\1 is",
    r"n't\b": " not",
    r"'re\b": " are",
    r"'ll\b": " will",
    r"'ve\b": " have",
    r"'d\b": " would",
    r"'m\b": " am",
    r"'": "",  # what is left marks an owner or a quotation
}
_EXPANSIONS = [(re.compile(short, re.IGNORECASE), full) for short, full in _CONTRACTIONS.items()]
_URL = re.compile(r"\b(?:https?://|www\.)\S+", re.IGNORECASE)
_EXTRA_MARKS = re.compile(r"([.,!?:;$])\1{3,}")
_KEPT = re.compile(r"[^\W\d_]+|[\d.,!?:;$]")  # a word, one digit or one accepted symbol


def clean(text: str) -> str:
    """Drop links and odd symbols, space out punctuation, and spell out contractions and digits."""
    text = _EXTRA_MARKS.sub(r"\1\1\1", _URL.sub(" ", text)).replace("’", "'")
    for short, full in _EXPANSIONS if "'" in text else ():
        text = short.sub(full, text)
    return " ".join(_DIGITS[int(p)] if p.isdecimal() else p for p in _KEPT.findall(text))


def stemmed(cleaned: str) -> str:
    # A stemmer is cheap to make, and not safe to share between threads.
    return " ".join(Stemmer("english", 0).stemWords(cleaned.lower().split()))
