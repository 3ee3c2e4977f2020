"""What people tell the bot about its own work: votes on answers, and fixes to its routing."""

from datetime import timedelta

from sqlalchemy import select

from bot.errors import Refusal
from bot.services.answering import Answer
from bot.services.reviewing import Source
from storage.database import Database
from storage.schema import Question, RoutingFix, Vote, now


class Feedback:
    def __init__(self, database: Database) -> None:
        self._database = database

    def note_answer(self, source: Source, text: str, answer: Answer) -> None:
        quoted = [suggestion.quote for suggestion in answer.suggestions]
        quoted += [answer.verdict.praise, answer.verdict.complaint] if answer.verdict else []
        question = Question(
            chat_id=source.chat_id,
            message_id=source.message_id,
            asker_id=source.author_id,
            text=text,
            shown_places=[suggestion.place.id for suggestion in answer.suggestions],
            shown_reviews=[quote.review_id for quote in quoted if quote],
        )
        with self._database.write() as session:
            session.merge(question)

    def question(self, chat_id: int, message_id: int) -> Question:
        with self._database.read() as session:
            question = session.get(Question, (chat_id, message_id))
        if question is None:
            raise Refusal("That answer is too old for its buttons. Please ask again.")
        return question

    def just_asked(self, chat_id: int) -> Question | None:
        query = select(Question).filter_by(chat_id=chat_id).order_by(Question.created_at.desc())
        with self._database.read() as session:
            return session.scalar(query.where(Question.created_at > now() - timedelta(minutes=10)))

    def vote(self, voter_id: int, question: Question, page: int, helpful: bool) -> None:
        vote = Vote(
            chat_id=question.chat_id,
            message_id=question.message_id,
            page=page,
            voter_id=voter_id,
            asker_id=question.asker_id,
            helpful=helpful,
            question=question.text,
            shown_places=question.shown_places,
            shown_reviews=question.shown_reviews,
        )
        with self._database.write() as session:
            session.merge(vote)

    def note_intent(self, source: Source, text: str, intent: str) -> None:
        fix = RoutingFix(author_id=source.author_id, message_id=source.message_id)
        fix.text, fix.intent = text, intent
        with self._database.write() as session:
            session.merge(fix)
