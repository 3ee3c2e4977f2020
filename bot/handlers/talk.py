"""Plain private messages: a review, a question or neither."""

import time
from collections.abc import Iterator
from dataclasses import replace

from bot.errors import Refusal
from bot.handlers import asking, browsing, reviewing
from bot.handlers.turn import Turn
from bot.services.locating import LONGEST_NAME, locate
from bot.services.reviewing import has_words
from bot.views import reviews
from bot.views.message import Reply, View

SURE = 0.65  # below this chance, the bot asks what was meant


def plain_text(turn: Turn) -> Iterator[Reply]:
    app, text = turn.app, turn.text
    if turn.is_edit and (edited := reviewing.apply_edit(turn)):
        yield edited
    elif len(text) <= LONGEST_NAME and (named := _as_a_name(turn)):
        yield named
    elif not has_words(text) and not locate(text, app.directory.current()).place:
        yield View("I need a few words to go on. Tell me how a meal was, or ask me where to eat.")
    else:
        reading = app.models.intent.read(text)
        sure = reading.intents[reading.intent] >= SURE
        if sure and reading.intent == "question":
            yield from asking.answer(turn, turn.source(), text, reading, guessed=True)
        elif not turn.is_edit and ((sure and reading.intent == "review") or _has_heading(turn)):
            yield reviewing.submit(turn, turn.source(), text, guessed=True)
        else:  # an edit never publishes unasked: its author may have undone the original
            app.drafting.hold(turn.source(), text, "intent")
            is_chatter = sure and reading.intent == "other"
            yield (reviews.small_talk if is_chatter else reviews.unsure)(turn.message.message_id)


def not_text(turn: Turn) -> View | None:
    if turn.message.media_group_id:  # an album has its caption on only one of its photos
        return None
    return View("I can only read text. Type a review or a question, or add one as a caption.")


def meant(turn: Turn, message_id: int, intent: str) -> Iterator[Reply]:
    app, source = turn.app, turn.source(message_id)
    text = app.drafting.get(source).text
    if intent == "review":
        yield reviewing.submit(turn, source, text)
        app.feedback.note_intent(source, text, "review")
    else:
        yield from asking.answer(turn, source, text)
        app.drafting.discard(source)
        app.feedback.note_intent(source, text, "question")


def was_a_question(turn: Turn, review_id: int) -> Iterator[Reply]:
    review = turn.app.reviewing.withdraw(turn.person_id, review_id)
    source = turn.source(review.message_id)
    turn.app.feedback.note_intent(source, review.text, "question")
    after_withdrawal = replace(turn, began=time.monotonic())
    yield from asking.answer(after_withdrawal, source, review.text)


def was_a_review(turn: Turn, message_id: int) -> Iterator[Reply]:
    question = turn.app.feedback.question(turn.chat.id, message_id)
    if question.asker_id != turn.person_id:
        raise Refusal("Only its author can do that.")
    yield reviewing.submit(turn, turn.source(message_id), question.text)
    turn.app.feedback.note_intent(turn.source(message_id), question.text, "review")


def _as_a_name(turn: Turn) -> View | None:
    """A bare name answers "which place?" if that was just asked, and otherwise opens the place."""
    drafting, known = turn.app.drafting, turn.app.directory.current().called(turn.text)
    draft = drafting.awaiting(turn.person_id, turn.chat.id, lately=True)
    if (
        draft
        and not turn.is_edit
        and (known or (draft.waits_for == "name" and "?" not in turn.text))
    ):
        return reviewing.shown(drafting.name_place(turn.source(draft.message_id), turn.text))
    return browsing.place(turn) if known and not _is_a_dish(turn) else None


def _is_a_dish(turn: Turn) -> bool:
    places = turn.app.directory.current().places.values()
    return any(turn.text.casefold() in map(str.casefold, place.categories) for place in places)


def _has_heading(turn: Turn) -> bool:
    """ "Place: text" is how the help says to write a review."""
    return locate(turn.text, turn.app.directory.current()).text != turn.text
