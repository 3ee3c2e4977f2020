"""Answers to questions."""

from bot.services.answering import PAGE, Answer, Suggestion
from bot.services.verdicts import Verdict
from bot.views.message import PROMPT, Article, View, button
from bot.views.wording import (
    colour,
    dotted,
    heading,
    lines,
    plain,
    quoted,
    rating,
    shorten,
    tag_line,
)

WRITE_QUESTION = f"{PROMPT} Reply with your question"
_TOPIC_PHRASES = {"portion": "portions", "wait": "the wait", "price": "the price"}


def answer(answer: Answer, message_id: int, *, guessed: bool = False, private: bool = True) -> View:
    not_a_question = [button("📝 It was a review", "reviewed", message_id)] if guessed else []
    if not answer.suggestions:
        return View(_nothing(answer), [not_a_question])
    first = answer.page * PAGE + 1
    if answer.verdict:
        text = _verdict(answer.suggestions[0], answer.verdict)
    elif answer.states_facts:
        text = _facts(answer)
    else:
        blocks = [f"{n}. {_block(s)}" for n, s in enumerate(answer.suggestions, first)]
        text = "\n\n".join(filter(None, [_conditions(answer), *blocks, _hint(answer, private)]))

    places = [
        button(shorten(each.place.name, 24), "place", each.place.id, new_message=True)
        for each in answer.suggestions
    ]
    turns = (
        ("‹ Back", answer.page - 1, answer.page > 0),
        ("More ›", answer.page + 1, answer.has_more),
    )
    paging = [button(label, "more", message_id, page) for label, page, shown in turns if shown]
    votes = [button(sign, "vote", message_id, answer.page, n) for sign, n in (("👍", 1), ("👎", 0))]
    return View(text, [places, [*votes, *paging], not_a_question])


def article(suggestion: Suggestion, verdict: Verdict | None = None) -> Article:
    quote = suggestion.quote and shorten(suggestion.quote.text, 100)
    text = _verdict(suggestion, verdict) if verdict else _block(suggestion)
    return Article(
        shorten(suggestion.place.full_name, 100), dotted(rating(suggestion.score), quote), text
    )


def ask_for_question() -> View:
    return View(f"{WRITE_QUESTION}, as in <i>where's good for noodles?</i>")


def _block(suggestion: Suggestion) -> str:
    place, quote = suggestion.place, suggestion.quote
    sells = plain(", ".join(place.categories)) if place.categories and not quote else None
    return lines(
        _title(suggestion), tag_line(suggestion.tags), quoted(quote.text) if quote else sells
    )


def _title(suggestion: Suggestion) -> str:
    metres, place = suggestion.metres, suggestion.place
    far = (
        None
        if metres is None
        else f"{metres / 1000:.1f} km"
        if metres > 950
        else f"{round(metres, -1):.0f} m"
    )
    diet = plain(", ".join(place.diet), 60)
    return lines(heading(place), dotted(rating(suggestion.score), diet, far and f"{far} away"))


def _verdict(suggestion: Suggestion, verdict: Verdict) -> str:
    sides, total = verdict.sides, sum(verdict.sides)
    about = _TOPIC_PHRASES.get(verdict.topic or "", verdict.topic) or verdict.thing
    who = f"who mention{'s' * (total == 1)} {plain(about)}" if about else "who gave an opinion"
    counts = [
        (number, many if number > 1 else one)
        for number, one, many in (
            (sides.positive, "is pleased", "are pleased"),
            (sides.negative, "complains", "complain"),
            (sides.neutral, "is in between", "are in between"),
        )
        if number
    ]
    (most, verb), *rest = sorted(counts, key=lambda each: -each[0])
    lead = f"The one person {who} {verb}" if total == 1 else f"{most} of {total} {who} {verb}"
    return lines(
        _title(suggestion),
        "",
        f"{colour(sides)} <b>{lead}</b>"
        + "".join(f"; {number} {verb}" for number, verb in rest)
        + ".",
        verdict.praise and f"👍 {quoted(verdict.praise.text)}",
        verdict.complaint and f"👎 {quoted(verdict.complaint.text)}",
    )


def _facts(answer: Answer) -> str:
    asked, [suggestion] = answer.asked, answer.suggestions
    place = suggestion.place
    hours = "I haven't been told its opening hours."
    if place.hours:
        is_open = place.id in (asked.query.places or ())
        hours = f"🕒 {'Open' if is_open else 'Closed'} now · {plain(place.hours, 200)}"
    diets = (f"It is listed as {plain(diet)}." for diet in asked.conditions.diets)
    return lines(_title(suggestion), "", *diets, hours if asked.conditions.open_now else None)


def _conditions(answer: Answer) -> str | None:
    asked = answer.asked
    diets = [f"declared {plain(diet)}" for diet in asked.conditions.diets]
    nearest = any(suggestion.metres is not None for suggestion in answer.suggestions)
    complaints = asked.query.wish.is_for_complaints
    order = (
        "nearest first" if nearest else "best rated" if asked.general and not complaints else None
    )
    side = ("lowest rated" if asked.general else "what people complain of") if complaints else None
    text = dotted(side, *diets, "open now" if asked.conditions.open_now else None, order)
    return f"{text[0].upper()}{text[1:]}:" if text else None


def _hint(answer: Answer, private: bool) -> str | None:
    located = any(suggestion.metres is not None for suggestion in answer.suggestions)
    if answer.asked.conditions.nearby and not located:
        where = "" if private else " in a private chat"
        return f"📍 Share your location with me{where} to see the nearest first. It is not stored."
    return None


def _nothing(answer: Answer) -> str:
    asked = answer.asked
    if diet := answer.undeclared_diet:
        who = f"{heading(asked.named[0])} is not" if len(asked.named) == 1 else "No place here is"
        return f"{who} listed as {plain(diet)}. I go by what places declare, never by reviews."
    if answer.page:
        return "There are no more."
    if asked.conditions.open_now and asked.general:
        return "Going by the opening hours I have, I can't say that anything like that is open now."
    limits = dotted(
        *map(plain, asked.conditions.diets), "open now" if asked.conditions.open_now else None
    )
    among = f" (I looked only at: {limits})" if limits else ""
    return f"No review answers that yet{among}. If you find out, tell me with /review!"
