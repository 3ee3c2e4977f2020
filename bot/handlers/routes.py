"""The routing table. An update that matches nothing here is neither answered nor kept."""

from enum import Enum, auto
from typing import NamedTuple

from telegram.ext import filters

from bot.handlers import account, asking, browsing, moderating, reviewing, subscribing, talk
from bot.handlers.turn import Handler
from bot.views import answers, reviews


class Who(Enum):
    ANYONE = auto()
    IN_PRIVATE = auto()
    ADMIN = auto()  # of this group; in a private chat, its person
    OWNER = auto()


class Route(NamedTuple):
    handler: Handler
    who: Who = Who.ANYONE
    menu: str | None = None  # what the command menu says of it, if it is listed
    kept: bool = True  # in the inbox, to be handled even after a crash
    edits: bool = False  # whether editing the message runs it again


COMMANDS = {
    "ask": Route(asking.ask, menu="Ask where to eat", edits=True),
    "review": Route(reviewing.review, menu="Review a place", edits=True),
    "places": Route(browsing.places, menu="Browse canteens and stalls"),
    "place": Route(browsing.place, menu="Look up one place"),
    "top": Route(browsing.top, menu="Best places, overall or for a dish"),
    "summary": Route(browsing.summary, menu="Sum up a place or the campus"),
    "digest": Route(subscribing.digest, Who.ADMIN, "Get a daily or weekly summary"),
    "follow": Route(subscribing.follow, Who.ADMIN, "Choose what the digest covers"),
    "unfollow": Route(subscribing.unfollow, Who.ADMIN),
    "alerts": Route(subscribing.alerts, Who.ADMIN, "Hygiene alerts on or off"),
    "mine": Route(account.mine, Who.IN_PRIVATE, "Edit, delete or download your reviews"),
    "privacy": Route(account.privacy, menu="What is kept about you"),
    "forget": Route(account.forget, Who.IN_PRIVATE, "Erase everything about you"),
    "id": Route(account.own_id),
    "start": Route(account.welcome),
    "help": Route(account.welcome, menu="How this works"),
    "reports": Route(moderating.queue, Who.OWNER, "Reported reviews and new places"),
    "addplace": Route(moderating.add_place, Who.OWNER, "Add a stall or canteen"),
    "rename": Route(moderating.rename, Who.OWNER, "Rename a place"),
    "alias": Route(moderating.alias, Who.OWNER, "Give a place another name"),
    "removeplace": Route(moderating.remove_place, Who.OWNER),
    "merge": Route(moderating.merge, Who.OWNER, "Merge a duplicate place"),
    "ban": Route(moderating.ban, Who.OWNER, "Ban an author"),
    "unban": Route(moderating.unban, Who.OWNER, "Lift a ban"),
}
UNKNOWN_COMMAND = Route(account.unknown_command)

# Replies to the bot's own prompts, by how the prompt begins.
REPLIES = {
    reviews.WRITE_REVIEW: Route(reviewing.review, edits=True),
    reviews.WRITE_NAME: Route(reviewing.typed_name),
    reviews.REWRITE: Route(reviewing.typed_text),
    answers.WRITE_QUESTION: Route(asking.ask),
}

# Any other message; the first filter that passes wins.
_PRIVATE = filters.ChatType.PRIVATE
MESSAGES = (
    (filters.StatusUpdate.MIGRATE, Route(subscribing.upgraded)),
    (_PRIVATE & filters.LOCATION, Route(asking.location, kept=False, edits=True)),
    (_PRIVATE & (filters.TEXT | filters.CAPTION), Route(talk.plain_text, edits=True)),
    (
        _PRIVATE & ~filters.StatusUpdate.ALL,
        Route(talk.not_text, kept=False),
    ),
    # It matters only if /review was once sent in reply to it, and is chatter otherwise.
    (
        filters.UpdateType.EDITED_MESSAGE & (filters.TEXT | filters.CAPTION),
        Route(reviewing.apply_edit, kept=False, edits=True),
    ),
)

# A button's data is the action, then the handler's arguments, joined by colons.
BUTTONS = {
    "rate": Route(reviewing.rate),
    "undo": Route(reviewing.undo),
    "move": Route(reviewing.move),
    "pick": Route(reviewing.pick),
    "choose": Route(reviewing.choose),
    "name": Route(reviewing.name),
    "add": Route(reviewing.add),
    "addto": Route(reviewing.add_to),
    "cancel": Route(reviewing.cancel),
    "meant": Route(talk.meant),
    "asked": Route(talk.was_a_question),
    "reviewed": Route(talk.was_a_review),
    "more": Route(asking.more),
    "vote": Route(asking.vote),
    "places": Route(browsing.places_page),
    "place": Route(browsing.place_page),
    "top": Route(browsing.top_page),
    "reviews": Route(browsing.reviews),
    "summary": Route(browsing.summary_page),
    "report": Route(moderating.report),
    "mine": Route(account.mine, Who.IN_PRIVATE),
    "card": Route(reviewing.card, Who.IN_PRIVATE),
    "rewrite": Route(reviewing.rewrite, Who.IN_PRIVATE),
    "delete": Route(account.delete, Who.IN_PRIVATE),
    "download": Route(account.download, Who.IN_PRIVATE),
    "forget": Route(account.forget_confirmed, Who.IN_PRIVATE),
    "queue": Route(moderating.queue, Who.OWNER),
    "hidden": Route(moderating.hidden, Who.OWNER),
    "hide": Route(moderating.hide, Who.OWNER),
    "keep": Route(moderating.keep, Who.OWNER),
    "restore": Route(moderating.restore, Who.OWNER),
    "ban": Route(moderating.ban_author, Who.OWNER),
    "unban": Route(moderating.unban_author, Who.OWNER),
    "confirm": Route(moderating.confirm, Who.OWNER),
}

INLINE = Route(asking.inline, kept=False)
MEMBERSHIP = Route(subscribing.membership)
UPDATE_KINDS = ("message", "edited_message", "callback_query", "inline_query", "my_chat_member")
