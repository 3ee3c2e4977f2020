"""Rates and tags stored reviews again after a new model goes live."""

from sqlalchemy import select

from bot.services.analysis import Analyst
from storage import reviews
from storage.database import Database
from storage.schema import Review

BATCH = 100


class Refresher:
    def __init__(self, database: Database, analyst: Analyst) -> None:
        self._database, self._analyst = database, analyst
        self._checked: tuple[str, int] = "", 0  # these versions, up to this review

    def catch_up(self) -> int:
        """Do one batch, so that replies are not crowded out, and return its size."""
        versions = self._analyst.versions
        after = self._checked[1] if self._checked[0] == versions else 0
        with self._database.read() as session:
            newest = session.scalar(select(Review.id).order_by(Review.id.desc()).limit(1)) or 0
            stale = select(Review.id, Review.text).where(
                Review.id > after, Review.models != versions
            )
            rows = session.execute(stale.order_by(Review.id).limit(BATCH)).all()
        analysed = {row.id: Review(text=row.text) for row in rows}
        for review in analysed.values():
            self._analyst.analyse(review)
        if analysed:
            with self._database.write() as session:
                for review in session.scalars(
                    select(Review).where(Review.id.in_(analysed)).with_for_update()
                ).all():
                    if review.text == analysed[review.id].text:  # unless edited meanwhile
                        reviews.take_analysis(session, review, analysed[review.id])
        self._checked = versions, rows[-1].id if rows else newest
        return len(rows)
