"""/review, its card's buttons, and choosing or adding its place."""

import re

from bot.errors import Refusal
from bot.handlers.turn import Turn, typed
from bot.services.browsing import PLACES_A_PAGE, Page
from bot.services.drafting import WhichPlace
from bot.services.reviewing import Card, Source
from bot.views import reviews
from bot.views.message import View


def review(turn: Turn) -> View:
    if turn.is_anonymous:
        raise Refusal("A review needs an author who can correct it. Send it from your own account.")
    if turn.is_edit and (edited := apply_edit(turn)):
        return edited
    if turn.is_edit:
        raise Refusal("That message is not a published review. Send it again as a new message.")
    original, places = turn.message.reply_to_message, turn.app.directory
    if original and original.from_user and not original.from_user.is_bot and typed(original):
        only_a_place = not turn.text or places.current().called(turn.text.rstrip(":"))
        if only_a_place and original.from_user.id != turn.person_id:
            raise Refusal("You can submit only your own messages as reviews.")
        if only_a_place:
            text = f"{turn.text.rstrip(':')}: {typed(original)}".removeprefix(": ")
            return submit(turn, turn.source(original.message_id), text)
    if not turn.text:
        return reviews.ask_for_review()
    if not turn.text.partition(":")[2] and places.current().called(turn.text):
        raise Refusal(f"And how was it? Write, say, /review {turn.text.rstrip(':')}: great noodles")
    return submit(turn, turn.source(), turn.text)


def submit(turn: Turn, source: Source, text: str, *, guessed: bool = False) -> View:
    return shown(turn.app.drafting.submit(source, text, headed=not guessed), guessed=guessed)


def shown(result: Card | WhichPlace, *, guessed: bool = False) -> View:
    if isinstance(result, Card):
        return reviews.card(result, guessed=guessed)
    return reviews.which_place(result, guessed=guessed)


def apply_edit(turn: Turn) -> View | None:
    """Return None if the edited message is neither a review nor on its way to being one."""
    app, source = turn.app, turn.source()
    if card := app.reviewing.of_message(source):
        edited = app.reviewing.edit(turn.person_id, card.review.id, turn.text)
        return reviews.card(edited, title="Updated.")
    draft = app.drafting.find(source)
    return submit(turn, source, turn.text) if draft and draft.waits_for != "intent" else None


def typed_name(turn: Turn) -> View:
    draft = turn.app.drafting.awaiting(turn.person_id, turn.chat.id, lately=False)
    if draft is None:
        raise Refusal("No review of yours is waiting for a place.")
    return shown(turn.app.drafting.name_place(turn.source(draft.message_id), turn.text))


def rewrite(turn: Turn, review_id: int) -> View:
    return reviews.ask_for_text(turn.app.reviewing.card(turn.person_id, review_id))


def typed_text(turn: Turn) -> View:
    assert turn.message.reply_to_message
    review_id = int(re.findall(r"#(\d+)", typed(turn.message.reply_to_message))[0])
    return reviews.card(
        turn.app.reviewing.edit(turn.person_id, review_id, turn.text, headed_only=True),
        title="Updated.",
    )


def card(turn: Turn, review_id: int) -> View:
    return reviews.card(turn.app.reviewing.card(turn.person_id, review_id))


def rate(turn: Turn, review_id: int, stars: int) -> View:
    return reviews.card(turn.app.reviewing.rate(turn.person_id, review_id, stars))


def undo(turn: Turn, review_id: int) -> View:
    turn.app.reviewing.withdraw(turn.person_id, review_id)
    return reviews.withdrawn()


def move(turn: Turn, review_id: int) -> View:
    return reviews.which_place(turn.app.drafting.reconsider(turn.source(), review_id))


def pick(turn: Turn, draft: int, place_id: int) -> View:
    return reviews.card(turn.app.drafting.choose(turn.source(draft), place_id))


def choose(turn: Turn, draft: int, canteen_id: int, page: int) -> View:
    turn.app.drafting.get(turn.source(draft))
    canteen = turn.app.directory.current()[canteen_id] if canteen_id else None
    return reviews.all_places(draft, canteen, turn.app.browsing.places(canteen_id or None, page))


def name(turn: Turn, draft: int) -> View:
    turn.app.drafting.await_name(turn.source(draft))
    return reviews.ask_for_name()


def add(turn: Turn, draft: int, page: int) -> View:
    wanted = turn.app.drafting.get(turn.source(draft)).place_name
    canteens = turn.app.directory.current().canteens()
    if not canteens or wanted is None:
        return add_to(turn, draft, 0)
    return reviews.which_canteen(draft, wanted, Page.of(canteens, page, 2 * PLACES_A_PAGE))


def add_to(turn: Turn, draft: int, canteen_id: int) -> View:
    return reviews.card(turn.app.drafting.add_place(turn.source(draft), canteen_id or None))


def cancel(turn: Turn, draft: int) -> View:
    source = turn.source(draft)
    turn.app.drafting.discard(source)
    published = turn.app.reviewing.of_message(source)
    return card(turn, published.review.id) if published else reviews.cancelled()
