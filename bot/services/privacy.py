"""A person's own reviews, and their right to be forgotten."""

from datetime import timedelta

from sqlalchemy import select, update

from bot.services.browsing import REVIEWS_A_PAGE, Page, last_page_within
from bot.services.directory import DirectoryCache
from bot.services.indexing import Indexer
from bot.services.reviewing import Card
from storage import people, reviews
from storage.database import Database
from storage.schema import Ledger, Review, now

KEPT_FOR = timedelta(days=7)  # drafts, and questions that nobody voted on


class Privacy:
    def __init__(self, database: Database, directory: DirectoryCache, indexer: Indexer) -> None:
        self._database, self._directory, self._indexer = database, directory, indexer

    def mine(self, person_id: int, page: int = 0, size: int = REVIEWS_A_PAGE) -> Page[Card]:
        theirs, directory = Review.author_id == person_id, self._directory.current()
        with self._database.read() as session:
            total = reviews.count(session, theirs)
            page = last_page_within(page, size, total)
            rows = reviews.newest(session, theirs, skip=page * size, limit=size)
        return Page([Card(row, directory[row.place_id]) for row in rows], page, size, total)

    def forget(self, person_id: int) -> None:
        """Deleted rows and documents linger in files, so the files are written afresh."""
        with self._database.write() as session:
            people.erase(session, person_id)
        self._indexer.current()
        self.scrub()

    def scrub(self) -> None:
        """Do what erasure still owes, if a crash or a long reader got in its way."""
        with self._database.read() as session:
            owed = session.scalar(select(Ledger.epoch).where(Ledger.scrubbed_epoch != Ledger.epoch))
        if owed and self._database.scrub():
            with self._database.write() as session:
                session.execute(update(Ledger).values(scrubbed_epoch=owed))

    def expire(self) -> None:
        with self._database.write() as session:
            people.expire(session, now() - KEPT_FOR)
