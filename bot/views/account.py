"""Help, privacy, and a person's own reviews."""

from datetime import tzinfo

from bot.services.browsing import Page
from bot.services.privacy import KEPT_FOR
from bot.services.reviewing import Card
from bot.views.message import View, button
from bot.views.wording import count, day, dotted, heading, lines, paging, plain, stars
from storage.schema import Status

WELCOME = """<b>Food Hunter</b> finds good food on campus, going by what students say.

<b>Ask</b> as you would ask a friend:
<i>where's good for noodles?</i> · <i>anything halal open now</i>

<b>Review</b> by saying how it was, and where:
<i>Stall name: tender chicken, but a long queue</i>
I work out the stars and tags, and one tap corrects them. Everyone on campus can read reviews; \
nobody sees who wrote them."""

IN_PRIVATE = """/places, /place and /top browse. /summary sums up a canteen.
/digest sends you one each day or week.
/mine has your reviews, and /privacy says what I keep."""

IN_GROUP = """<b>Food Hunter</b> finds good food on campus. Here I answer only commands:

/ask where's good for noodles?
/review Stall name: tender chicken, long queue
/places, /place, /top and /summary

Admins: /digest daily 12:00 posts what's new, /follow picks the places, and /alerts on warns of \
hygiene trouble."""

PRIVACY = f"""<b>What I keep</b>
• Your reviews, with your Telegram id, until you delete them. Everyone on campus can read a \
review, but never who wrote it. Your name and username are not kept.
• Your questions, and messages that I had to ask about, for {KEPT_FOR.days} days.
• Your 👍 and 👎 (with the question), reports and digest settings, until you /forget.
• Each message as it arrived, only until I have answered it.

Your corrections (stars, “it was a question”, 👍 and 👎) are kept to train this campus's models.

A location is held in memory for half an hour and never stored. In groups I keep only commands \
and replies to my prompts.

/mine edits, deletes or downloads your reviews. /forget erases you, apart from a ban. It cannot \
reach the operator's earlier backups, or messages already sent."""


def welcome(*, private: bool) -> View:
    return View(lines(WELCOME, "", IN_PRIVATE) if private else IN_GROUP)


def privacy() -> View:
    return View(PRIVACY)


def own_id(person_id: int) -> View:
    return View(f"Your Telegram id is <code>{person_id}</code>.")


def mine(page: Page[Card], zone: tzinfo) -> View:
    if not page.total:
        return View("You have no reviews yet. Tell me how your last meal was!")
    blocks, keyboard = [], []
    for number, card in enumerate(page.items, page.number * page.size + 1):
        review = card.review
        hidden = None if review.status == Status.PUBLISHED else "hidden by a moderator"
        byline = dotted(
            heading(card.place), stars(review.stars), day(review.written_at, zone), hidden
        )
        blocks.append(lines(f"{number}. {byline}", plain(review.text, 500)))
        keyboard.append(
            [
                button(f"✏️ Edit {number}", "rewrite", review.id),
                button(f"★ Rate {number}", "card", review.id, new_message=True),
                button(f"🗑 Delete {number}", "delete", review.id, page.number),
            ]
        )
    keyboard += [paging(page, "mine"), [button("⬇️ Download all", "download")]]
    return View("\n\n".join([f"You have {count(page.total, 'review')}.", *blocks]), keyboard)


def confirm_forget(reviews: int) -> View:
    text = (
        f"This erases your {count(reviews, 'review')} and everything else I hold about you. "
        "It cannot be undone. /mine can download them first."
    )
    return View(text, [[button("🗑 Delete everything", "forget", 1), button("Keep", "forget", 0)]])
