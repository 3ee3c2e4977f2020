"""The change log, by which indexes and caches in any process follow SQL."""

import uuid
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, update
from sqlalchemy.orm import Session

from storage.schema import Change, Ledger


class Position(NamedTuple):
    epoch: str
    revision: int
    places_revision: int


# These run for every message, so they are built once.
_POSITION = select(Ledger.epoch, Ledger.revision, Ledger.places_revision)
_NEXT_REVISION = update(Ledger).values(revision=Ledger.revision + 1).returning(Ledger.revision)
_LOG = insert(Change)


def position(connection: Connection) -> Position:
    return Position(*connection.execute(_POSITION).one())


def log(connection: Connection, touched: Iterable[tuple[int, int]]) -> None:
    """Note each (review id, place id). A review that moved is noted at both places."""
    revision = connection.scalar(_NEXT_REVISION)
    rows = [{"revision": revision, "review_id": r, "place_id": p} for r, p in set(touched)]
    if rows:
        connection.execute(_LOG, rows)


def log_places(session: Session) -> None:
    """Note that places change. Call it first: it also keeps other writers out until commit."""
    session.execute(update(Ledger).values(places_revision=Ledger.places_revision + 1))


def start_epoch(session: Session) -> None:
    session.execute(update(Ledger).values(epoch=uuid.uuid4().hex))
    session.execute(delete(Change))


def since(connection: Connection, revision: int) -> tuple[set[int], set[int]]:
    """Return the ids of the reviews, and of the places, touched after `revision`."""
    query = select(Change.review_id, Change.place_id).where(Change.revision > revision)
    rows = connection.execute(query).all()
    return {review for review, _ in rows}, {place for _, place in rows}


def more_than(connection: Connection, count: int, revision: int) -> bool:
    """Say whether that many changes came after `revision`."""
    query = select(Change.revision).where(Change.revision > revision).offset(count).limit(1)
    return connection.scalar(query) is not None
