"""The tables. A change here needs a migration in `migrations/versions`."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, ClassVar

from sqlalchemy import (
    JSON,
    BigInteger,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Text,
    TypeDecorator,
    UniqueConstraint,
    func,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship


class Instant(TypeDecorator[datetime]):
    """Stored as UTC without a zone, so that SQLite and PostgreSQL agree."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def now() -> datetime:
    return datetime.now(UTC)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        datetime: Instant,
        list[str]: JSON,
        list[int]: JSON,
    }

    def values(self) -> dict[str, Any]:
        """Return an unsaved row as an INSERT's parameters."""
        return {name: vars(self).get(name) for name in self.__table__.c.keys() if name != "id"}  # noqa: SIM118


# Buttons in old messages carry these ids, so a deleted row's id must never be given out again.
_NO_ID_REUSE = {"sqlite_autoincrement": True}


def _owned_by(table: str, **options: Any) -> Any:
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


class Place(Base):
    """A stall if it has a canteen; otherwise a canteen, or an eatery that stands alone."""

    __tablename__ = "places"
    __table_args__ = (_NO_ID_REUSE,)

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    canteen_id: Mapped[int | None] = mapped_column(ForeignKey("places.id"))
    aliases: Mapped[list[str]] = mapped_column(default=list)
    categories: Mapped[list[str]] = mapped_column(default=list)
    diet: Mapped[list[str]] = mapped_column(default=list)
    hours: Mapped[str | None]
    latitude: Mapped[float | None]
    longitude: Mapped[float | None]
    confirmed: Mapped[bool] = mapped_column(default=True)  # false while only a student vouches


class Status(StrEnum):
    """An import that is under way has a status of its own: see `storage.staging`."""

    PUBLISHED = "published"
    HIDDEN = "hidden"
    BANNED = "banned"  # hidden for as long as its author is banned


class Review(Base):
    __tablename__ = "reviews"
    __table_args__ = (
        UniqueConstraint("chat_id", "message_id"),
        Index(None, "place_id", "written_at"),
        _NO_ID_REUSE,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    place_id: Mapped[int] = mapped_column(ForeignKey("places.id"))
    status: Mapped[str] = mapped_column(default=Status.PUBLISHED)
    written_at: Mapped[datetime | None] = mapped_column(index=True)
    author_id: Mapped[int | None] = mapped_column(BigInteger, index=True)  # none if imported
    author_stars: Mapped[int | None]
    predicted_stars: Mapped[int]
    expected_stars: Mapped[float]  # the mean of the prediction, for ranking
    models: Mapped[str]  # the versions that made the prediction and the tags
    named_place_id: Mapped[int | None]  # by its message; an edit moves it only if this changes
    chat_id: Mapped[int | None] = mapped_column(BigInteger)
    message_id: Mapped[int | None] = mapped_column(BigInteger)
    imported_id: Mapped[str | None]
    text: Mapped[str]

    tags: Mapped[list["Tag"]] = relationship(
        cascade="all, delete-orphan", passive_deletes=True, order_by="Tag.id", lazy="selectin"
    )

    @property
    def stars(self) -> int:
        return self.author_stars or self.predicted_stars

    @property
    def public_id(self) -> str:
        return self.imported_id or str(self.id)


STARS = func.coalesce(Review.author_stars, Review.predicted_stars)
PERSON = func.coalesce(Review.author_id, -Review.id)  # an imported review is its own person
PUBLISHED = Review.status == Status.PUBLISHED.value
WITHHELD = Review.status.in_([Status.HIDDEN.value, Status.BANNED.value])


class Tag(Base):
    __tablename__ = "tags"
    __table_args__ = (_NO_ID_REUSE,)

    id: Mapped[int] = mapped_column(primary_key=True)
    review_id: Mapped[int] = _owned_by("reviews", index=True)
    label: Mapped[str]
    subject: Mapped[str]
    sentiment: Mapped[str]
    topic: Mapped[str]
    confidence: Mapped[float]
    target_start: Mapped[int]
    target_end: Mapped[int]
    opinion_start: Mapped[int]
    opinion_end: Mapped[int]


class SearchRecord(Base):
    """A review's sentences, vectors and terms, packed for the ranker. It can be made again."""

    __tablename__ = "search_records"

    review_id: Mapped[int] = _owned_by("reviews", primary_key=True)
    version: Mapped[str]
    sentences: Mapped[bytes]
    terms: Mapped[bytes]


class Ledger(Base):
    """One row. Writers take their revision from it, so revisions commit in order."""

    __tablename__ = "ledger"

    id: Mapped[int] = mapped_column(primary_key=True)
    epoch: Mapped[str]  # a new one makes every index start afresh
    revision: Mapped[int] = mapped_column(BigInteger)
    places_revision: Mapped[int] = mapped_column(BigInteger)
    scrubbed_epoch: Mapped[str]  # until it equals `epoch`, erased rows may linger in the files


class Change(Base):
    """The log that indexes follow: this review came to, changed at or left this place."""

    __tablename__ = "changes"

    revision: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    review_id: Mapped[int] = mapped_column(primary_key=True)
    place_id: Mapped[int] = mapped_column(primary_key=True)


class InboxItem(Base):
    """An update that Telegram has delivered and the bot has not finished with."""

    __tablename__ = "inbox"

    id: Mapped[int] = mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    update_id: Mapped[int] = mapped_column(BigInteger, unique=True)
    person_id: Mapped[int] = mapped_column(BigInteger, index=True)
    worker: Mapped[str | None]
    leased_until: Mapped[datetime]  # after this, its worker is taken for dead
    payload: Mapped[str]


class Draft(Base):
    """A message that waits for a tap: which place it is about, or what it is."""

    __tablename__ = "drafts"

    chat_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    message_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    author_id: Mapped[int] = mapped_column(BigInteger, index=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    waits_for: Mapped[str]  # "intent", "place", or "name" once asked to type one
    place_name: Mapped[str | None]  # as the author wrote it, if no such place is known
    text: Mapped[str]


class Question(Base):
    """Kept for a while, so that the buttons under its answer work."""

    __tablename__ = "questions"

    chat_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    message_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    asker_id: Mapped[int] = mapped_column(BigInteger, index=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    text: Mapped[str]
    shown_places: Mapped[list[int]]
    shown_reviews: Mapped[list[int]]


class Vote(Base):
    """A 👍 or 👎, with the question and what was on the screen."""

    __tablename__ = "votes"

    chat_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    message_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    page: Mapped[int] = mapped_column(primary_key=True)
    voter_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    asker_id: Mapped[int] = mapped_column(BigInteger)
    helpful: Mapped[bool]
    question: Mapped[str]
    shown_places: Mapped[list[int]]
    shown_reviews: Mapped[list[int]]


class RoutingFix(Base):
    """What a person said their message was, when the bot guessed wrong or had to ask."""

    __tablename__ = "routing_fixes"

    author_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    message_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    intent: Mapped[str]
    text: Mapped[str]


class Report(Base):
    __tablename__ = "reports"

    review_id: Mapped[int] = _owned_by("reviews", primary_key=True)
    reporter_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    settled: Mapped[bool] = mapped_column(default=False)


class Ban(Base):
    __tablename__ = "bans"

    person_id: Mapped[int] = mapped_column(BigInteger, primary_key=True, autoincrement=False)


class Subscription(Base):
    """The digest and alerts of one chat, or of one topic in a forum."""

    __tablename__ = "subscriptions"
    __table_args__ = (UniqueConstraint("chat_id", "thread_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    chat_id: Mapped[int] = mapped_column(BigInteger)
    thread_id: Mapped[int] = mapped_column(BigInteger)  # 0 outside a topic
    weekday: Mapped[int | None]  # none for a daily digest; Monday is 0
    minute: Mapped[int | None]  # of the campus's day; none for no digest
    due_at: Mapped[datetime | None] = mapped_column(index=True)
    covered_until: Mapped[datetime | None]
    alerts: Mapped[bool] = mapped_column(default=False)

    follows: Mapped[list["Follow"]] = relationship(
        cascade="all, delete-orphan", passive_deletes=True, lazy="selectin"
    )


class Follow(Base):
    __tablename__ = "follows"

    subscription_id: Mapped[int] = _owned_by("subscriptions", primary_key=True)
    place_id: Mapped[int] = _owned_by("places", primary_key=True)


class Alert(Base):
    """The last time a chat was warned about a place."""

    __tablename__ = "alerts"

    subscription_id: Mapped[int] = _owned_by("subscriptions", primary_key=True)
    place_id: Mapped[int] = _owned_by("places", primary_key=True)
    sent_at: Mapped[datetime]
