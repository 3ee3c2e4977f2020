"""Brings reviews and places in from files: all of them or, if any row is bad, none."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

from sqlalchemy.orm import Session
from tqdm import tqdm

from bot.errors import Refusal
from bot.services import hours
from bot.services.analysis import Analyst
from bot.services.models import in_parallel
from bot.services.names import NameIndex, key
from bot.services.place_editing import LONGEST_NAME
from nlp import LONGEST_TEXT
from storage import changes, places, reviews
from storage.database import Database
from storage.files import values
from storage.files.tables import Row
from storage.schema import PUBLISHED, Place, Review
from storage.staging import Stage

T = TypeVar("T")

PROBLEMS_SHOWN = 10
BATCH = 500


class Imported(NamedTuple):
    added: int
    known: int  # reviews skipped, or places updated
    new_places: int


@dataclass
class _Entry:
    place: str
    canteen: str
    categories: list[str]
    text: str
    imported_id: str | None
    stars: int | None
    written_at: datetime | None
    place_id: int = 0

    @property
    def identity(self) -> tuple[object, ...]:
        return self.imported_id, self.place_id, self.text, self.written_at


class Importer:
    def __init__(self, database: Database, analyst: Analyst, zone: tzinfo) -> None:
        self._database, self._analyst, self._zone = database, analyst, zone

    def reviews(self, files: Sequence[Sequence[Row]], day_first: bool | None = None) -> Imported:
        parsed = [self._parse(rows, day_first) for rows in files]
        with self._database.write() as session:
            register = _Register(session)
            for row, entry in chain(*parsed):
                register.house(row, entry)
        stage = Stage(self._database)
        try:
            added = self._store([[entry for _, entry in file] for file in parsed], stage)
        except BaseException:
            with self._database.write() as session:
                stage.discard(session)
                places.drop_unused(session, register.created)
            raise
        return Imported(added, sum(map(len, files)) - added, len(register.created))

    def places(self, rows: Sequence[Row]) -> Imported:
        """A blank cell leaves what is already known about the place."""
        with self._database.write() as session:
            register = _Register(session)
            named = _each(rows, lambda c: (_name(c, "name"), _name(c, "canteen", required=False)))
            canteens = {key(canteen) for _, canteen in named}
            outside = canteens | {key(name) for name, canteen in named if not canteen}

            def declare(cells: dict[str, Any]) -> None:
                name, canteen = _name(cells, "name"), _name(cells, "canteen", required=False)
                if canteen and key(name) not in outside:
                    register.adopt(name, canteen)
                place = register.get(name, canteen, top_level=key(name) in canteens)
                details = _details(cells)
                # Renames and merges leave aliases behind, which older files rely on.
                details["aliases"] = list(dict.fromkeys(place.aliases + details["aliases"]))
                for detail, value in details.items():
                    if value not in (None, "", []):
                        setattr(place, detail, value)
                place.confirmed = True

            _each(rows, declare)
        added = len(register.created)
        return Imported(added, max(0, len(rows) - added), added)

    def _store(self, files: list[list[_Entry]], stage: Stage) -> int:
        place_ids, imports = {entry.place_id for entry in chain(*files)}, Review.author_id.is_(None)
        with self._database.read() as session:
            imported_before = reviews.count(session, imports, PUBLISHED)
            known = reviews.identities(session, place_ids)
        fresh: list[_Entry] = []
        for file in files:
            fresh += [entry for entry in file if entry.identity not in known]
            known.update(entry.identity for entry in file)

        work = in_parallel(self._analysed, fresh)
        analysed = iter(tqdm(work, "Analysing", len(fresh), unit=" reviews", delay=1))
        while batch := list(islice(analysed, BATCH)):
            stage.add(batch, self._analyst.record_version)
        with self._database.write() as session:
            changes.log_places(session)
            raced = reviews.count(session, imports, PUBLISHED) != imported_before
            known = reviews.identities(session, place_ids) if raced else set()
            twice = [
                i for i, entry in zip(stage.ids, fresh, strict=True) if entry.identity in known
            ]
            return stage.publish(session, but_for=twice)

    def _parse(self, rows: Sequence[Row], day_first: bool | None) -> list[tuple[Row, _Entry]]:
        if day_first is None:
            day_first = values.day_comes_first(row.values.get("date") for row in rows)

        def parse(cells: dict[str, Any]) -> _Entry:
            text = values.text(cells.get("text"))
            if not text:
                raise ValueError("the text is blank")
            if len(text) > LONGEST_TEXT:
                raise ValueError(f"the text is over {LONGEST_TEXT:,} characters")
            return _Entry(
                place=_name(cells, "place"),
                canteen=_name(cells, "canteen", required=False),
                categories=values.names(cells.get("categories")),
                text=text,
                imported_id=values.text(cells.get("id")) or None,
                # In an export, `stars` may be a prediction, which must not return as a person's.
                stars=values.stars(cells.get("author_stars", cells.get("stars"))),
                written_at=values.moment(cells.get("date"), self._zone, day_first),
            )

        return list(zip(rows, _each(rows, parse), strict=True))

    def _analysed(self, entry: _Entry) -> tuple[Review, tuple[bytes, bytes]]:
        review = Review(
            place_id=entry.place_id,
            text=entry.text,
            imported_id=entry.imported_id,
            author_stars=entry.stars,
            written_at=entry.written_at,
        )
        self._analyst.analyse(review)
        return review, self._analyst.search_record(review)


class _Register:
    """Finds places by exact name or alias, and creates those that are missing."""

    def __init__(self, session: Session) -> None:
        changes.log_places(session)
        self._session, self.created = session, list[int]()
        self._housed: dict[tuple[str, str], Place] = {}
        self._places = {place.id: place for place in places.every(session)}
        self._names = NameIndex(
            (name, place.id)
            for place in self._places.values()
            for name in (place.name, *place.aliases)
        )

    def get(self, name: str, canteen: str, *, top_level: bool = False) -> Place:
        found = [self._places[place] for place in self._names.exactly(name)]
        if canteen:
            home = self.get(canteen, "", top_level=True)
            if home in found:
                return home
            return next((p for p in found if p.canteen_id == home.id), None) or self._add(
                name, home
            )
        alone = [place for place in found if place.canteen_id is None]
        if alone or top_level or not found:
            return alone[0] if alone else self._add(name, None)
        if len(found) > 1:
            raise ValueError(f"{len(found)} canteens have a “{name}”; give its canteen")
        return found[0]

    def house(self, row: Row, entry: _Entry) -> None:
        """Give a review its place, and the place the review's categories."""
        where = entry.place, entry.canteen
        try:
            place = self._housed[where] = self._housed.get(where) or self.get(*where)
        except ValueError as problem:
            raise _nothing_imported([f"{row.where}: {problem}"]) from None
        entry.place_id = place.id
        if not set(entry.categories) <= set(place.categories):
            place.categories = list(dict.fromkeys(place.categories + entry.categories))

    def adopt(self, name: str, canteen: str) -> None:
        """Move a place that was known only by name into the canteen now declared for it."""
        found = [self._places[place] for place in self._names.exactly(name)]
        homes = {place.canteen_id for place in self._places.values()}
        if len(found) == 1 and found[0].canteen_id is None and found[0].id not in homes:
            home = self.get(canteen, "", top_level=True)
            found[0].canteen_id = None if home is found[0] else home.id

    def _add(self, name: str, canteen: Place | None) -> Place:
        place = Place(name=name, canteen_id=canteen.id if canteen else None)
        self._session.add(place)
        self._session.flush()
        self._places[place.id] = place
        self._names.add(name, place.id)
        self.created.append(place.id)
        return place


def _each(rows: Iterable[Row], read: Callable[[dict[str, Any]], T]) -> list[T]:
    results, problems = [], []
    for row in rows:
        try:
            results.append(read(row.values))
        except ValueError as problem:
            problems.append(f"{row.where}: {problem}")
    if problems:
        raise _nothing_imported(problems)
    return results


def _nothing_imported(problems: list[str]) -> Refusal:
    more = len(problems) - PROBLEMS_SHOWN
    lines = ".\n".join(problems[:PROBLEMS_SHOWN] + [f"And {more:,} more bad rows"] * (more > 0))
    return Refusal(f"{lines}. Nothing was imported.")


def _name(cells: dict[str, Any], column: str, *, required: bool = True) -> str:
    name = values.name(cells.get(column))
    if required and not name:
        raise ValueError(f"the {column} is blank")
    if len(name) > LONGEST_NAME:
        raise ValueError(f"the {column} is over {LONGEST_NAME} characters")
    return name


def _details(cells: dict[str, Any]) -> dict[str, Any]:
    latitude = values.degrees(cells.get("latitude"), 90)
    longitude = values.degrees(cells.get("longitude"), 180)
    if (latitude is None) != (longitude is None):
        raise ValueError("give both latitude and longitude, or neither")
    opening = "; ".join(values.names(cells.get("hours")))
    if opening:
        hours.parse(opening)
    lists = {
        column: values.names(cells.get(column)) for column in ("aliases", "categories", "diet")
    }
    return {**lists, "hours": opening, "latitude": latitude, "longitude": longitude}
