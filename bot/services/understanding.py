"""Turns a question into a query: what is sought, where, and on what conditions."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from bot.services import hours
from bot.services.directory import Directory, Place
from bot.services.indexing import Indexer
from bot.services.models import Models
from bot.services.names import LEADS_TO_A_PLACE, Mention, key
from nlp.intent import LONGEST, Reading
from nlp.text import Span, overlap
from retrieval.index import IndexUnavailable
from retrieval.query import Query, Wish

# People rely on these, so only a place's own declaration counts, never what a review says.
DIETS = {
    "halal": r"halal|muslim(?:[- ]friendly)?",
    "vegetarian": r"vegetarians?|veg(?=\s+(?:food|options?|meals?))|meat[- ]?(?:less|free)",
    "vegan": r"vegans?|plant[- ]based",
    "kosher": r"kosher",
    "gluten free": r"gluten[- ]?free",
}
_OPEN_NOW = re.compile(
    r"\b(?:still open(?: now)?|open(?: right)? now|currently open|open at the moment"
    r"|open(?=\W*$)|open(?= (?:ah|anot|or not|rn)\b))"
)
_NEARBY = re.compile(r"\b(?:near(?:by|est)?(?: me| here)|nearby|nearest|closest|around here)\b")
_SAYS_NOTHING = re.compile(r"\W*(?:\b(?:food|options?|places?|stalls?|meals?|now|eat)\b\W*)*")


@dataclass(frozen=True)
class Understanding:
    query: Query
    sought: list[str]  # the parts of the query's focus
    named: list[Place]
    diets: list[str]
    open_now: bool
    nearby: bool
    general: bool  # nothing in particular is sought, as in "where should I eat?"
    topic: str

    def within(self, places: Collection[int]) -> "Understanding":
        return replace(self, query=replace(self.query, places=places))


def diet_key(diet: str) -> str:
    """Give "Halal-certified" and "halal" the same form."""
    words = key(diet.replace("_", " "))
    qualifiers = r"(?: (?:certified|friendly|options?|only|food))?"
    known = (d for d, forms in DIETS.items() if re.fullmatch(f"(?:{forms}){qualifiers}", words))
    return next(known, words)


def suits(place: Place, diet: str) -> bool:
    declared = set(map(diet_key, place.diet))
    return diet in declared or (diet == "vegetarian" and "vegan" in declared)


class Interpreter:
    def __init__(self, models: Models, indexer: Indexer, zone: tzinfo) -> None:
        self._models, self._indexer, self._zone = models, indexer, zone

    def understand(
        self, text: str, directory: Directory, reading: Reading | None = None
    ) -> Understanding:
        text = text[:LONGEST]
        reading = reading or self._models.intent.read(text)
        lower = "".join(character.lower()[0] for character in text)  # keeps every offset
        mentions = [m for m in directory.mentions(text) if self._is_name(m, text, reading)]
        avoided = [m for m in mentions if _avoided(m, reading)]
        named = directory.narrow([mention for mention in mentions if mention not in avoided])
        names = [mention.span for mention in mentions]
        unnamed = _blanked(lower, names)
        diets = _diets(unnamed, directory)
        open_now, nearby = _OPEN_NOW.search(unnamed), _NEARBY.search(unnamed)

        places = directory.with_stalls([place.id for place in named]) if named else None
        allowed = [p for p in directory.places.values() if places is None or p.id in places]
        enforced = [d for d in diets if any(suits(p, d) for p in directory.places.values())]
        conditions = [found.span() for found in (open_now, nearby) if found]
        rest = _blanked(unnamed, [*conditions, *(diets[diet] for diet in enforced)])
        unwanted = [phrase for span in reading.unwanted if (phrase := rest[slice(*span)].strip())]
        if enforced or open_now or avoided or unwanted:
            ruled_out = directory.with_stalls([place.id for place in directory.narrow(avoided)])
            ruled_out |= self._selling(unwanted) if not named else set()
            now = datetime.now(self._zone)
            places = {
                place.id
                for place in allowed
                if place.id not in ruled_out
                and all(suits(place, diet) for diet in enforced)
                and (not open_now or (place.hours and hours.is_open(place.hours, now)))
            }

        sought = [phrase for span in reading.sought if (phrase := rest[slice(*span)].strip())]
        focus = " ".join(" ".join(sought).split())
        asks = reading.intent == "question" or bool(mentions or enforced or conditions)
        general = asks and _SAYS_NOTHING.fullmatch(focus) is not None
        wording = " ".join(_blanked(unnamed, reading.unwanted).split())
        focus = focus or " ".join(_blanked(rest, reading.unwanted).split())
        wording, focus = self._respelt(wording, focus)
        vector = self._models.embedder.embed(wording)
        query = Query(
            text=wording,
            vector=vector,
            focus=focus,
            focus_vector=vector if focus == wording else self._models.embedder.embed(focus),
            wish=Wish(**reading.wishes),
            topics=np.array(list(reading.topics.values()), np.float32),
            unwanted=unwanted,
            places=places,
        )
        topic = max(reading.topics, key=reading.topics.__getitem__)
        return Understanding(
            query, sought, named, list(diets), bool(open_now), bool(nearby), general, topic
        )

    def _is_name(self, mention: Mention, text: str, reading: Reading) -> bool:
        """A stall may be called Chicken Rice, and "best chicken rice" is still about the dish."""
        if mention.after in LEADS_TO_A_PLACE:
            return True
        if not any(overlap(mention.span, span) for span in (*reading.sought, *reading.unwanted)):
            return True
        sellers = self._indexer.profiles.selling(text[slice(*mention.span)].lower())
        return not mention.typos and sellers <= set(mention.places)

    def _selling(self, dishes: Iterable[str]) -> set[int]:
        catalogue = self._indexer.profiles.catalogue
        return {
            int(i) for dish in dishes for i in catalogue.ids[catalogue.word_match(dish)[1] == 1]
        }

    def _respelt(self, wording: str, focus: str) -> tuple[str, str]:
        """Replace a word that nobody has written with the dish that it nearly spells."""
        for word in list(dict.fromkeys(re.findall(r"[a-z]{4,}", focus)))[:8]:
            if self._models.embedder.knows(word) or self._is_written(word):
                continue
            similar = self._indexer.profiles.dishes(word[0])
            slips = 2 if len(word) >= 7 else 1
            if near := process.extractOne(word, similar, scorer=OSA.distance, score_cutoff=slips):
                wording, focus = (t.replace(word, near[0]) for t in (wording, focus))
        return wording, focus

    def _is_written(self, word: str) -> bool:
        keywords = self._indexer.keywords
        try:
            return keywords is not None and bool(keywords.search(word, 1))
        except IndexUnavailable:
            return False


def _avoided(mention: Mention, reading: Reading) -> bool:
    return mention.set_aside or any(overlap(mention.span, s) for s in reading.unwanted)


def _diets(text: str, directory: Directory) -> dict[str, Span]:
    declared = {diet_key(diet) for diet in directory.diets}
    patterns = {diet: re.escape(diet).replace(r"\ ", "[- ]") for diet in declared} | DIETS
    found = {d: re.search(rf"(?<!non[- ])(?<!not )\b(?:{p})\b", text) for d, p in patterns.items()}
    return {diet: match.span() for diet, match in found.items() if match}


def _blanked(text: str, spans: Iterable[Span]) -> str:
    for start, end in spans:
        text = text[:start] + " " * (end - start) + text[end:]
    return text
