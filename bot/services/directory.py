"""The campus's places, held in memory and reloaded when any process changes them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from bot.errors import Refusal
from bot.services.names import LEADS_TO_A_PLACE, Mention, NameIndex
from storage import changes, places, schema
from storage.database import Database


@dataclass(frozen=True)
class Place:
    """A stall takes the hours, position and diets of its canteen, unless it has its own."""

    id: int
    name: str
    canteen_id: int | None
    canteen: str | None
    aliases: tuple[str, ...]
    categories: tuple[str, ...]
    diet: tuple[str, ...]
    hours: str | None
    position: tuple[float, float] | None
    confirmed: bool

    @property
    def full_name(self) -> str:
        return f"{self.name}, {self.canteen}" if self.canteen else self.name


class Directory:
    def __init__(self, rows: Iterable[schema.Place]) -> None:
        stored = {row.id: row for row in sorted(rows, key=lambda row: row.name.casefold())}
        self.places = {i: _place(row, stored.get(row.canteen_id or 0)) for i, row in stored.items()}
        self.names = NameIndex(
            (n, row.id) for row in stored.values() for n in (row.name, *row.aliases)
        )
        self.diets = {diet for place in self.places.values() for diet in place.diet}
        self._inside: dict[int | None, list[Place]] = defaultdict(list)
        for place in self.places.values():
            self._inside[place.canteen_id].append(place)

    def __getitem__(self, place_id: int) -> Place:
        if place_id not in self.places:
            raise Refusal("That place has been merged into another. See /places.")
        return self.places[place_id]

    def inside(self, canteen_id: int | None) -> list[Place]:
        """Return a canteen's stalls; for None, the places that are in no canteen."""
        return self._inside.get(canteen_id, [])

    def canteens(self) -> list[Place]:
        return [place for place in self.inside(None) if self.inside(place.id)]

    def with_stalls(self, place_ids: Collection[int]) -> set[int]:
        return {*place_ids, *(stall.id for canteen in place_ids for stall in self.inside(canteen))}

    def mentions(self, text: str) -> list[Mention]:
        """Anyone can add a place called Where, so such a word is a name only after "at"."""

        def is_meant(mention: Mention) -> bool:
            words, vouched = (
                text[slice(*mention.span)],
                (self.places[p].confirmed for p in mention.places),
            )
            return any(vouched) or " " in words or mention.after in LEADS_TO_A_PLACE

        return list(filter(is_meant, self.names.mentions(text)))

    def narrow(self, mentions: Collection[Mention]) -> list[Place]:
        """Return the places meant, taking "Drinks at North Deck" as one stall."""
        named = [self.places[place] for mention in mentions for place in mention.places]
        canteens = {place.id for place in named if self.inside(place.id)}
        pinned = [place for place in named if place.canteen_id in canteens]
        rest = [m for m in mentions if not {p.id for p in pinned} & set(m.places)]
        loose = [self.places[place] for mention in rest for place in mention.places]
        loose = [place for place in loose if place.id not in {p.canteen_id for p in pinned}]
        return list(dict.fromkeys(pinned + loose))

    def called(self, name: str) -> list[Place]:
        """Return the places that `name` could be, if it is a name and nothing more."""
        if exact := self.names.exactly(name):
            return [self.places[place] for place in exact]
        mentions, rest = self.names.mentions(name[:200]), name
        for start, end in reversed([mention.span for mention in mentions]):
            rest = f"{rest[:start]} {rest[end:]}"
        left_over = "".join(c if c.isalnum() else " " for c in rest.lower()).split()
        return self.narrow(mentions) if LEADS_TO_A_PLACE.issuperset(left_over) else []

    def find(self, name: str) -> Place:
        """Return the one place that was asked for by name, or by number as in #12."""
        name = name.strip()
        if name[:1] == "#" and name[1:10].isdecimal() and int(name[1:10]) in self.places:
            return self.places[int(name[1:10])]
        found = self.called(name)
        if len(found) == 1:
            return found[0]
        found = found or [self.places[place] for place in self.names.similar(name, 3)]
        if not found:
            raise Refusal(f"I don't know a place called “{name[:60]}”.")
        options = " or ".join(f"“{place.full_name}”" for place in found[:5])
        raise Refusal(f"I'm not sure which place “{name[:60]}” is. Did you mean {options}?")


class DirectoryCache:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._held: tuple[tuple[str, int], Directory] | None = None

    def current(self, position: changes.Position | None = None) -> Directory:
        position = position or self._database.position()
        held, version = self._held, (position.epoch, position.places_revision)
        if held is None or held[0] != version:
            with self._database.read() as session:
                held = self._held = version, Directory(places.every(session))
        return held[1]


def _place(row: schema.Place, canteen: schema.Place | None) -> Place:
    site = row if row.latitude is not None or canteen is None else canteen
    return Place(
        id=row.id,
        name=row.name,
        canteen_id=row.canteen_id,
        canteen=canteen.name if canteen else None,
        aliases=tuple(row.aliases),
        categories=tuple(row.categories),
        diet=tuple(row.diet or (canteen.diet if canteen else ())),
        hours=row.hours or (canteen.hours if canteen else None),
        position=None
        if site.latitude is None or site.longitude is None
        else (site.latitude, site.longitude),
        confirmed=row.confirmed,
    )
