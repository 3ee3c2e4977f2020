"""What a question demands of a place, as against of its reviews: a diet, being open, being near."""

import re
from dataclasses import dataclass
from datetime import datetime

from bot.services import hours
from bot.services.directory import Directory, Place
from bot.services.names import key
from nlp.text import Span

# People rely on these, so only a place's own declaration counts, never what a review says.
DIETS = {
    "halal": r"halal|muslim(?:[- ]friendly)?",
    "vegetarian": r"vegetarians?|veg(?=\s+(?:food|options?|meals?))|meat[- ]?(?:less|free)",
    "vegan": r"vegans?|plant[- ]based",
    "kosher": r"kosher",
    "gluten free": r"gluten[- ]?free",
}
_QUALIFIER = r"(?: (?:certified|friendly|options?|only|food))?"
_OPEN_NOW = re.compile(
    r"\b(?:still open(?: now)?|open(?: right)? now|currently open|open at the moment"
    r"|open(?=\W*$)|open(?= (?:ah|anot|or not|rn)\b))"
)
_NEARBY = re.compile(r"\b(?:near(?:by|est)?(?: me| here)|nearby|nearest|closest|around here)\b")


@dataclass(frozen=True)
class Conditions:
    diets: list[str]
    open_now: bool
    nearby: bool
    spans: list[Span]  # words that these account for, and that search need not look for
    places: set[int] | None  # that meet them; None if they rule nothing out


def read_conditions(text: str, directory: Directory, now: datetime) -> Conditions:
    """`text` is in lower case. A diet that no place declares is left for search to try."""
    patterns = {diet: re.escape(diet).replace(r"\ ", "[- ]") for diet in map(_key, directory.diets)}
    diets = {
        diet: found.span()
        for diet, forms in (patterns | DIETS).items()
        if (found := re.search(rf"(?<!non[- ])(?<!not )\b(?:{forms})\b", text))
    }
    everywhere = directory.places.values()
    declared = [diet for diet in diets if any(suits(place, diet) for place in everywhere)]
    open_now, nearby = _OPEN_NOW.search(text), _NEARBY.search(text)

    def meets_them(place: Place) -> bool:
        is_open = not open_now or (place.hours and hours.is_open(place.hours, now))
        return bool(is_open) and all(suits(place, diet) for diet in declared)

    return Conditions(
        diets=list(diets),
        open_now=bool(open_now),
        nearby=bool(nearby),
        spans=[
            *(found.span() for found in (open_now, nearby) if found),
            *map(diets.__getitem__, declared),
        ],
        places={p.id for p in everywhere if meets_them(p)} if declared or open_now else None,
    )


def suits(place: Place, diet: str) -> bool:
    declared = set(map(_key, place.diet))
    return diet in declared or (diet == "vegetarian" and "vegan" in declared)


def _key(diet: str) -> str:
    """Give "Halal-certified" and "halal" the same form."""
    words = key(diet.replace("_", " "))
    known = (d for d, forms in DIETS.items() if re.fullmatch(f"(?:{forms}){_QUALIFIER}", words))
    return next(known, words)
