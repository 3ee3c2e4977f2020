"""A review's card, and the questions that lead up to it."""

from collections.abc import Sequence

from bot.services.browsing import Page, Standing
from bot.services.directory import Place
from bot.services.drafting import WhichPlace
from bot.services.reviewing import Card
from bot.views.message import PROMPT, Button, View, button, rows_of
from bot.views.wording import bold, heading, lines, paging, plain, shorten, stars, tag_line
from storage.schema import Status

WRITE_REVIEW = f"{PROMPT} Reply with your review"
WRITE_NAME = f"{PROMPT} Reply with the name of the stall or canteen"
REWRITE = f"{PROMPT} Reply with the new text of review #"


def card(card: Card, *, guessed: bool = False, title: str | None = None) -> View:
    """`guessed` says that the message was taken for a review without being marked as one."""
    review = card.review
    if review.author_stars:
        verdict = "your rating"
    elif card.sure:
        verdict = "predicted · tap a number to correct it"
    else:
        verdict = "predicted, but I'm not sure. What would you give it?"
    text = lines(
        title,
        heading(card.place),
        f"{stars(review.stars)} {verdict}",
        tag_line(review.tags),
        None if review.status == Status.PUBLISHED else "A moderator has hidden this review.",
    )
    numbers = [
        button(f"{n} ✓" if n == review.author_stars else str(n), "rate", review.id, n)
        for n in range(1, 6)
    ]
    fixes = [button("📍 Wrong place", "move", review.id), button("↩️ Undo", "undo", review.id)]
    not_a_review = [button("❓ It was a question", "asked", review.id)] if guessed else []
    return View(text, [numbers, fixes, not_a_review])


def which_place(question: WhichPlace, *, guessed: bool = False) -> View:
    draft, name = question.message_id, question.name
    if name:
        text = (
            f"I don't know {bold(name)} yet. Add it{', or pick a place' * bool(question.options)}."
        )
    elif question.options:
        text = "Which place is this about?"
    else:
        text = "Which place is this about? Add it, and your review goes up."
    keyboard = [[_pick(draft, place)] for place in question.options]
    if name:
        keyboard.insert(0, [button(f"➕ Add “{shorten(name, 30)}”", "add", draft, 0)])
    others = [button("🔎 All places", "choose", draft, 0, 0)] if question.has_others else []
    keyboard.append(
        [*others, button("✏️ Another name" if name else "➕ Add a place", "name", draft)]
    )
    not_a_review = [button("❓ It was a question", "meant", draft, "question")] if guessed else []
    return View(text, [*keyboard, [*not_a_review, _cancel(draft)]])


def all_places(draft: int, canteen: Place | None, page: Page[Standing]) -> View:
    keyboard = [
        [button(f"{shorten(each.place.name, 50)} ›", "choose", draft, each.place.id, 0)]
        if each.stalls
        else [_pick(draft, each.place)]
        for each in page.items
    ]
    if canteen:
        whole = button(f"{shorten(canteen.name, 40)} as a whole", "pick", draft, canteen.id)
        keyboard.append([whole, button("⤴ Canteens", "choose", draft, 0, 0)])
    keyboard.append(paging(page, "choose", draft, canteen.id if canteen else 0))
    last_row = [button("➕ Add a place", "name", draft), _cancel(draft)]
    return View("Which place is this about?", [*keyboard, last_row])


def which_canteen(draft: int, name: str, page: Page[Place]) -> View:
    canteens = [button(shorten(c.name, 40), "addto", draft, c.id) for c in page.items]
    last_row = [button("It stands alone", "addto", draft, 0), _cancel(draft)]
    keyboard = [*rows_of(canteens, 2), paging(page, "add", draft), last_row]
    return View(f"Is {bold(name)} a stall in one of these?", keyboard)


def unsure(message_id: int) -> View:
    return View("Is that a review, or are you asking me something?", [_meanings(message_id)])


def small_talk(message_id: int) -> View:
    text = lines(
        "👋 I'm Food Hunter, a bot that knows what people think of the food here.",
        "Ask me something like <i>where's good for noodles?</i>, or tell me how a meal was. "
        "/help has more.",
    )
    return View(text, [_meanings(message_id)])


def withdrawn() -> View:
    return View("Undone. Your review is deleted.")


def cancelled() -> View:
    return View("Cancelled. Nothing was published.")


def ask_for_review() -> View:
    return View(f"{WRITE_REVIEW}, as in <i>Stall name: the noodles were great</i>.")


def ask_for_name() -> View:
    return View(f"{WRITE_NAME}.")


def ask_for_text(card: Card) -> View:
    current = f"<code>{plain(card.review.text, 3900)}</code>"  # a tap copies it
    return View(lines(f"{REWRITE}{card.review.id}. It now says:", current))


def _meanings(message_id: int) -> Sequence[Button]:
    return [
        button("📝 It's a review", "meant", message_id, "review"),
        button("❓ It's a question", "meant", message_id, "question"),
    ]


def _pick(draft: int, place: Place) -> Button:
    return button(shorten(place.full_name, 60), "pick", draft, place.id)


def _cancel(draft: int) -> Button:
    return button("Cancel", "cancel", draft)
