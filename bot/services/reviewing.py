"""Publishes, changes and withdraws people's reviews."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, delete
from sqlalchemy.orm import Session

from bot.errors import Refusal
from bot.services.analysis import Analyst
from bot.services.directory import DirectoryCache, Place
from bot.services.locating import locate, text_for
from bot.services.typed_stars import typed_stars
from storage import reviews
from storage.database import Database
from storage.schema import Report, Review, now

NEEDS_WORDS = "A review needs a few words. What did you have, and how was it?"


class Source(NamedTuple):
    """The message that a review, a draft or a question came in."""

    author_id: int
    chat_id: int
    message_id: int


@dataclass(frozen=True)
class Card:
    review: Review
    place: Place
    sure: bool = True  # of the predicted stars


class Reviewing:
    def __init__(self, database: Database, analyst: Analyst, directory: DirectoryCache) -> None:
        self._database, self._analyst, self._directory = database, analyst, directory

    def publish(self, source: Source, text: str, place: Place, *, chosen: bool = False) -> Card:
        """Store the review of this message once, however often Telegram delivers it."""
        named = locate(text, self._directory.current()).place if chosen else place
        review = Review(**source._asdict(), place_id=place.id, written_at=now())
        review.named_place_id = named.id if named else None
        sure = self._write_text(review, text)
        with self._database.connect() as connection:
            refuse_if_banned(connection, source.author_id)
            if reviews.add(connection, review):
                return Card(review, place, sure)
            with Session(connection, expire_on_commit=False) as session:
                stored = reviews.from_message(session, source.chat_id, source.message_id)
                assert stored
                if chosen:
                    was_at, stored.place_id = stored.place_id, place.id
                    reviews.touch(session, stored, was_at=was_at)
                    session.flush()
        return self._card(stored, sure)

    def of_message(self, source: Source) -> Card | None:
        with self._database.read() as session:
            review = reviews.from_message(session, source.chat_id, source.message_id)
        return self._card(review) if review else None

    def card(self, author_id: int, review_id: int) -> Card:
        with self._database.read() as session:
            return self._card(_own(session, author_id, review_id))

    def edit(
        self, author_id: int, review_id: int, message: str, *, headed_only: bool = False
    ) -> Card:
        """Take a new text. What was tapped stands, unless the text now says something different.

        A stored text has lost its heading, so in a rewrite a passing mention must not move it.
        """
        before, directory = self.card(author_id, review_id), self._directory.current()
        located, place = locate(message, directory), before.place
        named = None if headed_only and located.text == message else located.place
        if named and (headed_only or named.id != before.review.named_place_id):
            place = named
        edited = Review()
        sure = self._write_text(edited, text_for(place, message, directory))
        with self._database.write() as session:
            refuse_if_banned(session.connection(), author_id)
            review = _own(session, author_id, review_id)
            typed_before = typed_stars(review.text, review.predicted_stars)
            if edited.author_stars != typed_before and (
                edited.author_stars or review.author_stars == typed_before
            ):
                review.author_stars = edited.author_stars
            if named and not headed_only:
                review.named_place_id = named.id
            was_at, review.place_id, review.text = review.place_id, place.id, edited.text
            reviews.take_analysis(session, review, edited, was_at=was_at)
            session.execute(delete(Report).filter_by(review_id=review_id, settled=True))
        return Card(review, place, sure)

    def rate(self, author_id: int, review_id: int, stars: int) -> Card:
        if not 1 <= stars <= 5:
            raise Refusal("Stars go from 1 to 5.")
        with self._database.write() as session:
            review = _own(session, author_id, review_id)
            review.author_stars = stars
            reviews.touch(session, review)
        return self._card(review)

    def withdraw(self, author_id: int, review_id: int) -> Review:
        with self._database.write() as session:
            review = _own(session, author_id, review_id)
            reviews.remove(session, review)
        return review

    def _write_text(self, review: Review, text: str) -> bool:
        review.text = text
        rating = self._analyst.analyse(review)
        review.author_stars = typed_stars(text, rating.stars)
        if not has_words(text) and not review.author_stars:
            raise Refusal(NEEDS_WORDS)
        return rating.sure

    def _card(self, review: Review, sure: bool = True) -> Card:
        return Card(review, self._directory.current()[review.place_id], sure)


def has_words(text: str) -> bool:
    return re.search(r"[^\W\d_]", text) is not None


def refuse_if_banned(connection: Connection, person_id: int) -> None:
    if reviews.is_banned(connection, person_id):
        raise Refusal("The moderators have stopped this account from posting. You can still ask.")


def _own(session: Session, author_id: int, review_id: int) -> Review:
    review = session.get(Review, review_id, with_for_update=True)
    if review is None:
        raise Refusal("That review has been deleted.")
    if review.author_id != author_id:
        raise Refusal("Only its author can change a review.")
    return review
