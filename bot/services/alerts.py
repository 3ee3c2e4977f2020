"""Warns chats that asked for it when several people report dirt or illness at one place."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from sqlalchemy import select

from bot.services import quotes
from bot.services.directory import DirectoryCache, Place
from bot.services.subscriptions import Audience
from nlp.text import sentences
from storage import reviews
from storage.database import Database
from storage.schema import STARS, Alert, Review, Subscription, Tag
from storage.tallies import Slice

PEOPLE = 3
WINDOW = timedelta(days=3)

# "I threw up after eating here" judges no thing, so it has no tag.
_ILLNESS = re.compile(
    r"food ?poison\w*|diarrh?o?ea|vomit\w*|threw up|throwing up|puk(?:ed|ing)|lao ?sai|nause\w+"
    r"|stomach ?(?:ache|pain|cramp|upset|flu)|upset stomach|(?:got|fell|felt|been|me|us|was|were)"
    r" (?:\w+ )?(?:sick|ill)\b(?! of)|\b(?:cock)?roach|\bmaggot|\brats?\b|\bmou?ldy?\b",
    re.IGNORECASE,
)
_DENIED = re.compile(r"(?:\b(?:no|not|never|without)|n['’]t)\W+(?:\w+ ){0,2}$", re.IGNORECASE)


class Trouble(NamedTuple):
    audience: Audience
    place: Place
    since: datetime
    reports: list[str]  # a sentence from each person, latest first
    mark_sent: Callable[[], None]


class Alerts:
    def __init__(self, database: Database, directory: DirectoryCache) -> None:
        self._database, self._directory = database, directory

    def due(self, moment: datetime) -> Iterator[Trouble]:
        """A chat hears of one place at most once in a window."""
        with self._database.read() as session:
            listeners = session.scalars(select(Subscription).filter_by(alerts=True)).all()
            if not listeners:
                return
            recent = select(Alert.subscription_id, Alert.place_id)
            warned = {
                tuple(r) for r in session.execute(recent.where(Alert.sent_at > moment - WINDOW))
            }
            suspect = (STARS <= 3) | Review.tags.any(Tag.topic == "cleanliness")
            rows = reviews.newest(session, *Slice(None, moment - WINDOW).where(), suspect)
        reports: dict[int, dict[int, str]] = defaultdict(dict)
        for review in rows:
            if report := _report(review):
                reports[review.place_id].setdefault(review.author_id or -review.id, report)

        directory = self._directory.current()
        for place, said in ((p, said) for p, said in reports.items() if len(said) >= PEOPLE):
            for row in listeners:
                followed = directory.with_stalls([follow.place_id for follow in row.follows])
                if (not followed or place in followed) and (row.id, place) not in warned:
                    audience = Audience(row.chat_id, row.thread_id)
                    mark_sent = partial(self._mark, row.id, place, moment)
                    yield Trouble(
                        audience, directory[place], moment - WINDOW, list(said.values()), mark_sent
                    )

    def _mark(self, subscription_id: int, place_id: int, moment: datetime) -> None:
        with self._database.write() as session:
            if session.get(Subscription, subscription_id):
                session.merge(
                    Alert(subscription_id=subscription_id, place_id=place_id, sent_at=moment)
                )


def _report(review: Review) -> str | None:
    for start, end in sentences(review.text) if review.stars <= 3 else ():
        found = _ILLNESS.search(review.text, start, end)
        if found and not _DENIED.search(review.text[start : found.start()]):
            return review.text[start:end]
    dirt = (t for t in review.tags if t.topic == "cleanliness" and t.sentiment == "negative")
    return next((quotes.around(tag, review.text) for tag in dirt), None)
