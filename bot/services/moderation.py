"""Reports from anyone, and what owners do about them."""

import re
from typing import NamedTuple

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from bot.errors import Refusal
from bot.services.directory import DirectoryCache, Place
from bot.services.reviewing import refuse_if_banned
from storage import reviews
from storage.database import Database
from storage.schema import PUBLISHED, WITHHELD, Ban, Report, Review, Status


class Case(NamedTuple):
    review: Review
    place: Place
    reports: int


class Moderation:
    def __init__(
        self, database: Database, directory: DirectoryCache, owners: frozenset[int]
    ) -> None:
        self._database, self._directory, self._owners = database, directory, owners

    def report(self, reporter_id: int, review_id: int) -> bool:
        """Return whether this put the review in the queue. A person reports a review once."""
        with self._database.write() as session:
            refuse_if_banned(session.connection(), reporter_id)
            if not reviews.published(session, [review_id]):
                raise Refusal("That review is gone already.")
            if session.get(Report, (review_id, reporter_id)):
                return False
            queued = session.scalar(select(Report).filter_by(review_id=review_id, settled=False))
            session.add(Report(review_id=review_id, reporter_id=reporter_id))
        return queued is None

    def queue(self) -> list[Case]:
        """Most reported first."""
        query = select(Review, func.count()).join(Report).where(PUBLISHED, ~Report.settled)
        with self._database.read() as session:
            rows = session.execute(
                query.group_by(Review.id).order_by(func.count().desc(), Review.id)
            )
            directory = self._directory.current()
            return [Case(review, directory[review.place_id], count) for review, count in rows]

    def hidden(self) -> list[Case]:
        with self._database.read() as session:
            rows = reviews.newest(session, WITHHELD)
        directory = self._directory.current()
        return [Case(review, directory[review.place_id], 0) for review in rows]

    def unconfirmed_places(self) -> list[Place]:
        return [place for place in self._directory.current().places.values() if not place.confirmed]

    def hide(self, review_id: int) -> None:
        self._settle(review_id, Status.HIDDEN)

    def keep(self, review_id: int) -> None:
        """Dismiss its reports and, if it was hidden, restore it."""
        self._settle(review_id, Status.PUBLISHED)

    def author_of(self, review_id: int) -> int:
        with self._database.read() as session:
            author = _review(session, review_id).author_id
        if author is None:
            raise Refusal("That review was imported, so it has no author. Hide it instead.")
        return author

    def person(self, reference: str) -> int:
        """Take a Telegram id, or "#12" for the author of that review."""
        found = re.fullmatch(r"(#|review #?)?(\d{1,18})", reference.strip())
        if not found:
            raise Refusal(
                "Name the person by a review of theirs, as in #12, or by their Telegram id."
            )
        if found[1]:
            return self.author_of(int(found[2]))
        with self._database.read() as session:
            number = int(found[2])
            is_review = number < 2**31 and session.get(Review, number) is not None
            if is_review and not reviews.count(session, Review.author_id == number):
                raise Refusal(f'For the author of review {number}, write "#{number}".')
        return number

    def ban(self, person_id: int) -> int:
        """Stop them posting and hide their reviews. Return how many."""
        if person_id in self._owners:
            raise Refusal("An owner cannot be banned.")
        with self._database.write() as session:
            session.merge(Ban(person_id=person_id))
            return reviews.set_status(
                session, Status.BANNED, Review.author_id == person_id, PUBLISHED
            )

    def unban(self, person_id: int) -> int:
        with self._database.write() as session:
            session.execute(delete(Ban).filter_by(person_id=person_id))
            banned = Review.author_id == person_id, Review.status == Status.BANNED.value
            return reviews.set_status(session, Status.PUBLISHED, *banned)

    def _settle(self, review_id: int, status: Status) -> None:
        with self._database.write() as session:
            _review(session, review_id)
            reviews.set_status(session, status, Review.id == review_id)
            session.execute(update(Report).filter_by(review_id=review_id).values(settled=True))


def _review(session: Session, review_id: int) -> Review:
    if 0 < review_id < 2**31 and (review := session.get(Review, review_id)):
        return review
    raise Refusal(f"There is no review #{review_id}.")
