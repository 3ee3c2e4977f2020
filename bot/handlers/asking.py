"""/ask, its answer's buttons, shared locations and inline search."""

from collections.abc import Iterator

from bot.handlers.turn import Turn
from bot.services.reviewing import Source
from bot.views import answers, places
from bot.views.message import InlineResults, Reply, Toast, View
from nlp.intent import Reading

INLINE_RESULTS = 8


def ask(turn: Turn) -> Iterator[Reply]:
    if turn.text:
        yield from answer(turn, turn.source(), turn.text)
    else:
        yield answers.ask_for_question()


def answer(
    turn: Turn,
    source: Source,
    text: str,
    reading: Reading | None = None,
    page: int = 0,
    *,
    guessed: bool = False,
) -> Iterator[Reply]:
    found = turn.app.answering.answer(
        text, turn.person_id if turn.is_private else None, page, reading, asked_at=turn.began
    )
    yield answers.answer(found, source.message_id, guessed=guessed, private=turn.is_private)
    turn.app.feedback.note_answer(source, text, found)


def more(turn: Turn, message_id: int, page: int) -> Iterator[Reply]:
    question = turn.app.feedback.question(turn.chat.id, message_id)
    return answer(
        turn, Source(question.asker_id, turn.chat.id, message_id), question.text, page=page
    )


def vote(turn: Turn, message_id: int, page: int, helpful: int) -> Toast:
    feedback = turn.app.feedback
    feedback.vote(turn.person_id, feedback.question(turn.chat.id, message_id), page, bool(helpful))
    return Toast("Thanks! That teaches me what a good answer is.")


def location(turn: Turn) -> Iterator[Reply]:
    here = turn.message.location
    assert here
    turn.app.answering.note_location(turn.person_id, (here.latitude, here.longitude))
    if turn.is_edit:  # a live location moves every few seconds
        return
    if not any(place.position for place in turn.app.directory.current().places.values()):
        yield View("Thanks, but I haven't been told where this campus's places are.")
        return
    question = turn.app.feedback.just_asked(turn.chat.id)
    yield from answer(turn, turn.source(), question.text if question else "what is nearby?")


def inline(turn: Turn) -> InlineResults:
    assert turn.update.inline_query
    app, text = turn.app, turn.update.inline_query.query.strip()
    directory = app.directory.current()
    named = [place.id for place in directory.called(text)]
    if text and not named:
        found = app.answering.answer(text, size=INLINE_RESULTS, asked_at=turn.began)
        if found.suggestions:
            return InlineResults([answers.article(s, found.verdict) for s in found.suggestions])
        named = directory.names.similar(text, INLINE_RESULTS, at_least=88)  # a name half typed
    elif not text:
        named = [standing.place.id for standing in app.browsing.top("", 0).items]
    return InlineResults([places.article(app.browsing.facts(p)) for p in named[:INLINE_RESULTS]])
