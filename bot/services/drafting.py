"""Holds a review, in SQL, while its author says which place it is about."""

from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from bot.errors import Refusal
from bot.services.directory import DirectoryCache, Place
from bot.services.indexing import PATIENCE_SECONDS, Indexer
from bot.services.locating import LONGEST_NAME, Located, locate, text_for
from bot.services.models import Models
from bot.services.place_editing import PlaceEditing, checked_name
from bot.services.reviewing import NEEDS_WORDS, Card, Reviewing, Source, has_words, refuse_if_banned
from storage.database import Database
from storage.schema import Draft, Review, now

GONE = "That has been dealt with, or has expired."
OPTIONS = 6
ATTENTION = timedelta(minutes=15)  # after this, a plain message is no answer to an old question


@dataclass(frozen=True)
class WhichPlace:
    message_id: int
    options: list[Place]
    name: str | None  # one that could be added
    has_others: bool


class Drafting:
    def __init__(
        self,
        database: Database,
        models: Models,
        directory: DirectoryCache,
        indexer: Indexer,
        reviewing: Reviewing,
        editing: PlaceEditing,
    ) -> None:
        self._database, self._models, self._directory = database, models, directory
        self._indexer, self._reviewing, self._editing = indexer, reviewing, editing

    def submit(self, source: Source, message: str, *, headed: bool = False) -> Card | WhichPlace:
        located = locate(message, self._directory.current(), headed=headed)
        if located.place:
            return self._reviewing.publish(source, located.text, located.place)
        if not has_words(located.text):
            raise Refusal(NEEDS_WORDS)
        if card := self._reviewing.of_message(source):
            return card
        return self._ask(source, message, located)

    def reconsider(self, asker: Source, review_id: int) -> WhichPlace:
        """Offer other places for a review, which stays where it is until one is chosen."""
        card = self._reviewing.card(asker.author_id, review_id)
        review, directory = card.review, self._directory.current()
        if review.chat_id != asker.chat_id:
            raise Refusal("Its place can be changed only in the chat where you wrote it.")
        located = locate(review.text, directory)
        near = directory.inside(card.place.id) + directory.called(card.place.name)
        located = replace(located, candidates=located.candidates + near)
        source = asker._replace(message_id=review.message_id or 0)
        return self._ask(source, review.text, located, instead_of=card.place)

    def hold(self, source: Source, text: str, waits_for: str, name: str | None = None) -> None:
        draft = Draft(**source._asdict(), text=text, waits_for=waits_for, place_name=name)
        draft.created_at = now()
        with self._database.write() as session:
            session.merge(draft)

    def find(self, source: Source) -> Draft | None:
        with self._database.read() as session:
            draft = session.get(Draft, source[1:])
        if draft and draft.author_id != source.author_id:
            raise Refusal("Only its author can change a review.")
        return draft

    def get(self, source: Source) -> Draft:
        if draft := self.find(source):
            return draft
        raise Refusal(GONE)

    def discard(self, source: Source) -> None:
        if self.find(source):
            with self._database.write() as session:
                session.delete(session.get_one(Draft, source[1:]))

    def choose(self, source: Source, place_id: int) -> Card:
        if not self.find(source) and (card := self._reviewing.of_message(source)):
            return self._reviewing.card(source.author_id, card.review.id)  # a second tap
        directory = self._directory.current()
        text = text_for(directory[place_id], self.get(source).text, directory)
        return self._reviewing.publish(source, text, directory[place_id], chosen=True)

    def await_name(self, source: Source) -> None:
        self.hold(source, self.get(source).text, "name")

    def awaiting(self, author_id: int, chat_id: int, *, lately: bool) -> Draft | None:
        """Return the draft that a place's name from this person would be for."""
        with self._database.read() as session:
            draft = _latest_unplaced(session, author_id, chat_id)
        return draft if draft and (not lately or now() - draft.created_at < ATTENTION) else None

    def name_place(self, source: Source, name: str) -> Card | WhichPlace:
        directory, text = self._directory.current(), self.get(source).text
        known = directory.called(name)
        if len(known) == 1:
            return self.choose(source, known[0].id)
        similar = known or [directory[place] for place in directory.names.similar(name, 3)]
        name = checked_name(name, LONGEST_NAME)
        self.hold(source, text, "place", name)
        return WhichPlace(source.message_id, similar, name, len(directory.places) > len(similar))

    def add_place(self, source: Source, canteen_id: int | None) -> Card:
        name = self.get(source).place_name
        if name is None:
            raise Refusal(GONE)
        with self._database.read() as session:
            refuse_if_banned(session.connection(), source.author_id)
        place = self._editing.add(name, canteen_id, confirmed=False)
        return self.choose(source, place.id)

    def _ask(
        self, source: Source, message: str, located: Located, instead_of: Place | None = None
    ) -> WhichPlace:
        with self._database.read() as session:
            refuse_if_banned(session.connection(), source.author_id)
        self.hold(source, message, "place", located.name)
        namesakes = located.text != message  # the heading fits these and no others
        options = located.candidates + ([] if namesakes else self._likeliest(located.text))
        options = [place for place in dict.fromkeys(options) if place != instead_of]
        options = options[: 3 * OPTIONS if namesakes else OPTIONS]
        has_others = len(self._directory.current().places) > len(options)
        return WhichPlace(source.message_id, options, located.name, has_others)

    def _likeliest(self, text: str) -> list[Place]:
        """Go by what each place sells, and by what its reviews talk about."""
        directory = self._directory.current(self._indexer.current(PATIENCE_SECONDS))
        catalogue, vector = self._indexer.profiles.catalogue, self._models.embedder.embed(text)
        fit = catalogue.word_match(text)[0] / 2 + catalogue.meaning_match(vector)[0]
        best = catalogue.ids[np.argsort(-fit - catalogue.characters @ vector)[: OPTIONS + 1]]
        unreviewed = [p for p in directory.places.values() if not directory.inside(p.id)]
        return [*filter(None, map(directory.places.get, best.tolist())), *unreviewed[:OPTIONS]]


def _latest_unplaced(session: Session, author_id: int, chat_id: int) -> Draft | None:
    """Once a later review is published, a name is no answer to this: it may be a replay."""
    moved_on = exists().where(Review.author_id == author_id, Review.written_at > Draft.created_at)
    query = select(Draft).filter_by(author_id=author_id, chat_id=chat_id)
    query = query.where(Draft.waits_for != "intent", ~moved_on).order_by(Draft.created_at.desc())
    return session.scalar(query.limit(1))
