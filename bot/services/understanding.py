"""Turns a question into a query: what is sought, where, and on what conditions."""

import re
from collections.abc import Collection, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from functools import cache, lru_cache

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from bot.services.conditions import Conditions, read_conditions
from bot.services.directory import Directory, Place
from bot.services.indexing import Indexer
from bot.services.models import Models
from bot.services.names import LEADS_TO_A_PLACE, Mention
from nlp.embedder import Embedder
from nlp.intent import LONGEST, Reading
from nlp.labels import subject
from nlp.text import Span, overlap
from retrieval.index import IndexUnavailable
from retrieval.query import GENERIC, Query, Wish
from retrieval.records import Floats

_SAYS_NOTHING = re.compile(r"\W*(?:\b(?:food|options?|places?|stalls?|meals?|now|eat)\b\W*)*")


@dataclass(frozen=True)
class Understanding:
    query: Query
    sought: list[str]  # the parts of the query's focus
    named: list[Place]
    conditions: Conditions
    general: bool  # nothing in particular is sought, as in "where should I eat?"
    topic: str

    def within(self, places: Collection[int]) -> "Understanding":
        return replace(self, query=replace(self.query, places=places))


class Interpreter:
    def __init__(self, models: Models, indexer: Indexer, zone: tzinfo) -> None:
        self._models, self._indexer, self._zone = models, indexer, zone
        self._embedding = lru_cache(maxsize=1024)(self._start_embedding)

    def anticipate(self, text: str) -> None:
        """A question and what it seeks are mostly embedded as typed, so that can start early."""
        if words := " ".join(text[:LONGEST].lower().split()):
            self._embedding(self._models.embedder, words)

    def understand(self, text: str, directory: Directory, reading: Reading) -> Understanding:
        text = text[:LONGEST]
        lower = "".join(character.lower()[0] for character in text)  # keeps every offset
        reading = _with_non_as_sought(reading, lower)
        mentions = [m for m in directory.mentions(text) if self._is_name(m, text, reading)]
        avoided = [mention for mention in mentions if _avoided(mention, reading)]
        named = directory.narrow([mention for mention in mentions if mention not in avoided])
        unnamed = _blanked(lower, [mention.span for mention in mentions])
        conditions = read_conditions(unnamed, directory, datetime.now(self._zone))
        rest = _blanked(unnamed, conditions.spans)
        sought, unwanted = _phrases(rest, reading.sought), _phrases(rest, reading.unwanted)

        places = conditions.places
        if named:
            inside = directory.with_stalls([place.id for place in named])
            places = inside if places is None else inside & places
        if avoided or unwanted:
            places = set(directory.places) if places is None else places
            places = places - directory.with_stalls([p.id for p in directory.narrow(avoided)])
            places -= set() if named else self._selling(unwanted)

        asks = reading.intent == "question" or bool(mentions or conditions.spans)
        generic = GENERIC.findall(rest)[:1] if asks else []  # "where is the best place?"
        wording, focus = self._respelt(
            " ".join(_blanked(unnamed, reading.unwanted).split()),
            " ".join(sought or generic or _blanked(rest, reading.unwanted).split()),
        )
        vectors = [self._embedding(self._models.embedder, words) for words in (wording, focus)]
        query = Query(
            text=wording,
            focus=focus,
            embeddings=cache(lambda: [vector.result() for vector in vectors]),
            wish=Wish(**reading.wishes),
            topics=np.array(list(reading.topics.values()), np.float32),
            unwanted=unwanted,
            places=places,
        )
        general = asks and _SAYS_NOTHING.fullmatch(" ".join(sought)) is not None
        topic = max(reading.topics, key=reading.topics.__getitem__)
        return Understanding(query, sought, named, conditions, general, topic)

    def _start_embedding(self, embedder: Embedder, text: str) -> Future[Floats]:
        return self._models.beside(embedder.embed, text)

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
            if near := process.extractOne(
                subject(word), similar, scorer=OSA.distance, score_cutoff=slips
            ):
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


def _with_non_as_sought(reading: Reading, text: str) -> Reading:
    """Reviews of "non-alcoholic drinks" have that very word, so it must not rule them out."""
    kinds = [found.span() for found in re.finditer(r"\bnon[- ]?\w+", text)]
    wanted = [span for span in reading.unwanted if any(overlap(span, kind) for kind in kinds)]
    if not wanted:
        return reading
    spans = sorted([*reading.sought, *wanted, *kinds])
    unwanted = [span for span in reading.unwanted if span not in wanted]
    return replace(reading, sought=[(spans[0][0], max(end for _, end in spans))], unwanted=unwanted)


def _phrases(text: str, spans: Iterable[Span]) -> list[str]:
    return [phrase for start, end in spans if (phrase := " ".join(text[start:end].split()))]


def _blanked(text: str, spans: Iterable[Span]) -> str:
    for start, end in spans:
        text = text[:start] + " " * (end - start) + text[end:]
    return text
