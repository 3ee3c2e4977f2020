"""Reads a rating that the author typed into a review."""

import math
import re

_NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five")
_NUMBER = rf"(?<![\w/.$#:])(?<!\d,)(?P<value>\d{{1,2}}(?:[.,]\d)?|{'|'.join(_NUMBER_WORDS)})"
_RATING = re.compile(
    rf"{_NUMBER}(?: ?(?:/|out of) ?(?P<scale>5|10|five|ten)(?![\w/%]|[.:-]\d)(?P<unit> stars?)?"
    r"|[ -]?(?:stars?\b(?! ?(?:fruit|anise))|[⭐★](?![⭐★])|\*(?![\w*]| ?\d)))"
    r"|(?P<row>(?:[⭐★🌟] ?)++)(?P<empty>☆*)"
)
_DATE_BEFORE = re.compile(
    r"\b(?:on|since|until|till|by|from|dated?|visited|went|came|ate|last|before|after|reopens?"
    r"|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?)[ ,:(]*$"
)
_NOT_A_RATING_AFTER = re.compile(
    r"[ -]?(?:of|portions?|servings?|cups?|bowls?|plates?|pieces?|times?|days?|visits?|people"
    r"|friends|stalls|tables|dishes|full|empty|cooked|sugar|price|hotels?|restaurants?|chefs?"
    r"|michelin|reviews?|(?:\w+ )?were)\b"
)
_NOT_MEANT_BEFORE = re.compile(
    r"(?:\bnot|n['’]t|\bnever|\bwhy|\bthe|\bminus|\bdeduct\w*|\bdock\w*|\blos[et]s?|\bmichelin"
    r"|\b(?:would|could|d) (?:have |ve )?(?:be|been)|\bexpect\w*)"
    r"(?: (?:worth|deserve|give|giving|quite|really|it|a|full))* $"
)
_CONDITION_AFTER = re.compile(r" (?:if|off)\b(?! (?:not|you))")


def typed_stars(text: str, predicted: int) -> int | None:
    """Return None unless the text gives one rating, or says which is the overall one."""
    text = text.lower().replace("\ufe0f", "")
    ratings, overall = set(), None
    for found in _RATING.finditer(text):
        before, after = text[max(0, found.start() - 40) : found.start()], text[found.end() :][:40]
        stars = _stars(found, before, after, predicted)
        if stars is not None:
            ratings.add(stars)
            if re.search(r"overall\W*(?:\w+ ){0,3}$", before) or after.startswith(" overall"):
                overall = stars
    return ratings.pop() if len(ratings) == 1 else overall


def _stars(found: re.Match[str], before: str, after: str, predicted: int) -> int | None:
    if found["row"]:
        count = len(found["row"].replace(" ", ""))
        decoration = count == 1 and not found["empty"] and predicted > 2
        return None if decoration else min(count, 5)
    if _NOT_MEANT_BEFORE.search(before) or _CONDITION_AFTER.match(after):
        return None
    if _NOT_A_RATING_AFTER.match(after):
        return None
    if found["scale"] and not found["unit"] and _DATE_BEFORE.search(before):
        return None
    written = found["value"]
    value = _NUMBER_WORDS.index(written) if written.isalpha() else float(written.replace(",", "."))
    scale = 10 if found["scale"] in ("10", "ten") else 5
    if value > scale or re.match(r"0\d", written):  # 03/10 is a date
        return None
    return max(1, math.floor(value * 5 / scale + 0.5))
