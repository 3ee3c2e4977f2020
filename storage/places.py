"""Reading, merging and dropping places."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, delete, exists, select, update
from sqlalchemy.orm import Session, aliased

from storage import changes
from storage.schema import Follow, Place, Review


def every(session: Session) -> list[Place]:
    return list(session.scalars(select(Place).order_by(Place.id)))


def drop_unused(session: Session, ids: Collection[int], *which: ColumnElement[bool]) -> None:
    """Delete those of these places that have neither reviews nor stalls."""
    stall = aliased(Place)
    in_use = exists().where(Review.place_id == Place.id) | exists().where(
        stall.canteen_id == Place.id
    )
    for place_id in sorted(ids, reverse=True):  # a stall is newer than its canteen
        unused = delete(Place).where(Place.id == place_id, ~in_use, *which).returning(Place.id)
        if session.scalar(unused):
            changes.log_places(session)


def merge(session: Session, source: Place, target: Place) -> None:
    """Give `target` the reviews, followers and names of `source`, then delete `source`."""
    moved = update(Review).filter_by(place_id=source.id).values(place_id=target.id)
    ids = session.scalars(moved.returning(Review.id)).all()
    changes.log(
        session.connection(), ((review, place.id) for review in ids for place in (source, target))
    )

    following_both = select(Follow.subscription_id).filter_by(place_id=target.id)
    session.execute(
        update(Follow)
        .where(Follow.place_id == source.id, Follow.subscription_id.not_in(following_both))
        .values(place_id=target.id)
    )
    names = dict.fromkeys([*target.aliases, source.name, *source.aliases])
    target.aliases = [name for name in names if name != target.name]
    for detail in ("categories", "diet", "hours", "latitude", "longitude"):
        if getattr(target, detail) in (None, []):
            setattr(target, detail, getattr(source, detail))
    session.flush()
    session.delete(source)
    session.flush()
