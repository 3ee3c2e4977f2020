"""Adds, confirms, renames, merges and removes places."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import delete
from sqlalchemy.orm import Session

from bot.errors import Refusal
from bot.services.directory import DirectoryCache, Place
from bot.services.names import key
from storage import changes, places, reviews, schema
from storage.database import Database

LONGEST_NAME = 120


def checked_name(name: str, longest: int = LONGEST_NAME) -> str:
    name = " ".join(name.split())
    if not any(character.isalnum() for character in name) or len(name) > longest:
        raise Refusal(f"A place's name needs letters or digits, and at most {longest} characters.")
    return name


class PlaceEditing:
    def __init__(self, database: Database, directory: DirectoryCache) -> None:
        self._database, self._directory = database, directory

    def add(self, name: str, canteen_id: int | None, *, confirmed: bool = True) -> Place:
        """If the canteen already has a place of that name, that place is returned."""
        name = checked_name(name)
        if canteen_id and (home := self._directory.current()[canteen_id]).canteen:
            raise Refusal(f"{home.full_name} is a stall, so it cannot have stalls of its own.")
        with self._editing() as session:
            row = _namesake(session, name, canteen_id)
            if row is None:
                row = schema.Place(name=name, canteen_id=canteen_id, confirmed=confirmed)
                session.add(row)
        return self._directory.current()[row.id]

    def add_named(self, name: str, canteen: str | None) -> Place:
        """The same, creating the canteen too if need be."""
        checked_name(name)
        if not canteen:
            return self.add(name, None)
        known = [place for place in self._directory.current().called(canteen) if not place.canteen]
        return self.add(name, known[0].id if len(known) == 1 else self.add(canteen, None).id)

    def confirm(self, place: Place) -> None:
        with self._editing() as session:
            session.get_one(schema.Place, place.id).confirmed = True

    def remove(self, place: Place) -> None:
        """Its hidden reviews go with it."""
        with self._editing() as session:
            here = schema.Review.place_id == place.id
            if reviews.count(session, here, schema.PUBLISHED) or self._directory.current().inside(
                place.id
            ):
                raise Refusal(
                    f"{place.name} has reviews or stalls. Merge it, or hide its reviews first."
                )
            session.execute(delete(schema.Review).where(here, schema.WITHHELD))
            places.drop_unused(session, [place.id])

    def rename(self, place: Place, name: str) -> None:
        """The old name stays as an alias, so that old habits and old files still find it."""
        with self._editing() as session:
            row = _row_to_call(session, place, checked_name(name))
            aliases = [*row.aliases, row.name]
            row.name, row.confirmed = checked_name(name), True
            row.aliases = [alias for alias in aliases if key(alias) != key(name)]

    def alias(self, place: Place, name: str) -> None:
        with self._editing() as session:
            row = _row_to_call(session, place, checked_name(name))
            row.aliases = list(dict.fromkeys([*row.aliases, checked_name(name)]))

    def merge(self, source: Place, target: Place) -> None:
        directory = self._directory.current()
        if source.id == target.id:
            raise Refusal("Those are the same place.")
        if directory.inside(source.id) and target.canteen:
            raise Refusal(f"{source.name} has stalls, so it can only merge into another canteen.")
        with self._editing() as session:
            for stall in directory.inside(source.id):
                row = session.get_one(schema.Place, stall.id)
                if twin := _namesake(session, stall.name, target.id):
                    places.merge(session, row, twin)
                else:
                    row.canteen_id = target.id
            places.merge(session, *(session.get_one(schema.Place, p.id) for p in (source, target)))

    @contextmanager
    def _editing(self) -> Iterator[Session]:
        with self._database.write() as session:
            changes.log_places(session)
            yield session


def _namesake(session: Session, name: str, canteen_id: int | None) -> schema.Place | None:
    siblings = (row for row in places.every(session) if row.canteen_id == canteen_id)
    return next((r for r in siblings if key(name) in map(key, (r.name, *r.aliases))), None)


def _row_to_call(session: Session, place: Place, name: str) -> schema.Place:
    other = _namesake(session, name, place.canteen_id)
    if other and other.id != place.id:
        raise Refusal(f"That name belongs to {other.name}. If they are one place, merge them.")
    return session.get_one(schema.Place, place.id)
