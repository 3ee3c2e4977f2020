"""Questions with known good answers, each set over its own campus of reviews."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import select

from bot.app import App, scratch_app
from bot.errors import Refusal
from bot.retraining import cards, examples
from bot.services.models import Models
from nlp.labels import subject
from nlp.training import messages
from nlp.training.tagged import Tagged, distinct
from storage.backup import copy_database
from storage.files import values
from storage.files.tables import Row, read_rows
from storage.schema import Review, Vote

GENERATED = "tag files"
SENTENCES_A_PLACE = 25
TAG_SET_SIZE = 1800  # sentences; a larger file is cut up, so that rare dishes stay rare


@dataclass(frozen=True)
class Judged:
    """Grades are by review id and place id: above 0 is good, below 0 was turned down."""

    query: str
    place: str | None = None
    reviews: Mapping[int, float] = field(default_factory=dict)
    places: Mapping[int, float] = field(default_factory=dict)

    @property
    def group(self) -> str:
        """Questions about one place share its reviews, so they are held out together."""
        return self.place or self.query


@dataclass(frozen=True)
class JudgedSet:
    name: str
    campus: App
    questions: list[Judged]


def load(app: App, files: Sequence[Path], models: Models, seed: int = 0) -> Iterator[JudgedSet]:
    """Yield the sets of these files. Each campus lasts until the next is asked for."""
    tables = {file: read_rows(file, []) for file in files}
    judged = [file for file, rows in tables.items() if rows and "query" in rows[0].values]
    tagged = distinct(
        e.label for e in examples.from_files("tags", (f for f in tables if f not in judged))
    )
    for file in judged:
        beside = file.with_name(file.name.replace("queries", "reviews"))
        own = beside != file and beside.exists()
        with _campus(app, models, read_rows(beside, ["place", "text"]) if own else None) as campus:
            yield JudgedSet(cards.short_name(file), campus, _judged(campus, tables[file]))

    draw = random.Random(seed)
    draw.shuffle(tagged)
    parts = -(-len(tagged) // TAG_SET_SIZE)
    for sentences in (tagged[part::parts] for part in range(parts)):
        stalls = len(sentences) // SENTENCES_A_PLACE + 1
        cells = (
            {"id": n, "place": f"#{n % stalls}", "text": s.text} for n, s in enumerate(sentences)
        )
        with _campus(app, models, [Row("a tag file", row) for row in cells]) as campus:
            yield JudgedSet(GENERATED, campus, list(_generated(campus, sentences, draw)))


def from_votes(app: App, models: Models) -> Iterator[JudgedSet]:
    """A 👍 or 👎 speaks for or against all that was shown. One person has one say a question."""
    says: dict[str, dict[tuple[int, int], Vote]] = defaultdict(dict)
    with app.database.read() as session:
        for vote in session.scalars(select(Vote)):
            says[vote.question.casefold()][vote.voter_id, vote.page] = vote
    questions = []
    for question, votes in says.items():
        reviews, places = Counter[int](), Counter[int]()
        for vote in votes.values():
            for grades, shown in ((reviews, vote.shown_reviews), (places, vote.shown_places)):
                for item in shown:
                    grades[item] += 1 if vote.helpful else -1
        questions.append(Judged(question, None, reviews, places))
    if questions:
        with _campus(app, models, None) as campus:
            yield JudgedSet(cards.CAMPUS, campus, questions)


@contextmanager
def _campus(app: App, models: Models, reviews: Sequence[Row] | None) -> Iterator[App]:
    """Make a throwaway campus of these reviews, or take the real one."""
    if reviews is None and models is app.models:
        yield app
        return
    # Another embedder must not write its vectors into the real database, so that is copied.
    with scratch_app(app.settings, models) as campus:
        if reviews is None:
            copy_database(app.database, campus.database)
        else:
            campus.importer.reviews([reviews])
        yield campus


def _stored(campus: App) -> dict[str, tuple[int, int]]:
    """Return each review's own id and its place's, by the id that files know it by."""
    with campus.database.read() as session:
        rows = session.execute(select(Review.imported_id, Review.id, Review.place_id))
        return {imported or str(own): (own, place) for imported, own, place in rows}


def _judged(campus: App, rows: Sequence[Row]) -> list[Judged]:
    stored, directory = _stored(campus), campus.directory.current()

    def read(cells: Mapping[str, Any]) -> Judged:
        if "relevant_reviews" not in cells and "relevant_places" not in cells:
            raise ValueError("it needs relevant_reviews or relevant_places")
        reviews = {stored[name][0]: 1 for name in values.names(cells.get("relevant_reviews"))}
        places = {directory.find(name).id: 1 for name in values.names(cells.get("relevant_places"))}
        return Judged(
            values.text(cells["query"]), values.name(cells.get("place")) or None, reviews, places
        )

    questions = []
    for row in rows:
        try:
            questions.append(read(row.values))
        except KeyError as missing:
            raise Refusal(
                f"{row.where}: {missing} is not among the columns or the reviews."
            ) from None
        except (ValueError, Refusal) as problem:
            raise Refusal(f"{row.where}: {problem}") from None
    return [question for question in questions if question.reviews or question.places]


def _generated(campus: App, sentences: Sequence[Tagged], draw: random.Random) -> Iterator[Judged]:
    """Ask for praise or complaints on each thing that has some, in one of hundreds of wordings."""
    stored, fillers = _stored(campus), messages.slot_fillers()
    wordings: dict[str, list[str]] = defaultdict(list)
    for wish, pattern in messages.patterns():
        if re.findall(r"\[[^]]*]|<|\{place}|open|near", pattern) in (["[{thing}]"], ["[{dish}]"]):
            wordings[wish].append(re.sub(r"\[[^]]*]", "{thing}", pattern))

    said: dict[tuple[str, str], set[int]] = defaultdict(set)
    written: dict[tuple[str, str], set[int]] = defaultdict(set)
    for number, row in enumerate(sentences):
        for tag in row.opinions:
            if wish := messages.WISH_OF.get(tag.sentiment, ""):
                target = row.text[slice(*tag.target)].lower()
                written[target, wish].add(number)
                words = subject(target).split()
                for start in range(len(words)):  # "fried rice" is rice too
                    said[" ".join(words[start:]), wish].add(number)

    for (target, wish), exactly in written.items():
        thing = subject(target)
        if len(said[thing, wish]) < 2:
            continue
        lead: dict[int, float] = defaultdict(float)
        for side in messages.WISH_OF.values():
            for number in said.get((thing, side), ()):
                lead[stored[str(number)][1]] += 1 if side == wish else -1
        slots = {name: draw.choice(options) for name, options in fillers.items()}
        query = draw.choice(wordings[wish]).format(**slots, thing=target)
        # The very words asked for come before their variants and kinds.
        reviews = {stored[str(n)][0]: 2 if n in exactly else 1 for n in said[thing, wish]}
        yield Judged(query, None, reviews, {place: n for place, n in lead.items() if n > 0})
