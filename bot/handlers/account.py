"""/start, /help, /id, /privacy, /mine and /forget."""

import io

from bot.handlers.turn import Turn
from bot.services import exporting
from bot.views import account
from bot.views.message import Attachment, View


def welcome(turn: Turn) -> View:
    return account.welcome(private=turn.is_private)


def unknown_command(turn: Turn) -> View:
    return View("I don't know that command. /help lists what I can do.")


def own_id(turn: Turn) -> View:
    return account.own_id(turn.person_id)


def privacy(turn: Turn) -> View:
    return account.privacy()


def mine(turn: Turn, page: int = 0) -> View:
    return account.mine(turn.app.privacy.mine(turn.person_id, page), turn.app.settings.zone)


def delete(turn: Turn, review_id: int, page: int) -> View:
    turn.app.reviewing.withdraw(turn.person_id, review_id)
    return mine(turn, page)


def download(turn: Turn) -> View:
    cards, table = turn.app.privacy.mine(turn.person_id, size=10**6).items, io.StringIO()
    exporting.write_table(
        table, (exporting.row(c.review, c.place, turn.app.settings.zone) for c in cards)
    )
    return View(
        "Your reviews.",
        attachment=Attachment("my-reviews.csv", table.getvalue().encode("utf-8-sig")),
    )


def forget(turn: Turn) -> View:
    return account.confirm_forget(turn.app.privacy.mine(turn.person_id).total)


def forget_confirmed(turn: Turn, confirmed: int) -> View:
    if not confirmed:
        return View("Nothing was deleted.")
    turn.app.answering.note_location(turn.person_id, None)
    turn.app.privacy.forget(turn.person_id)
    return View("Done. Your reviews and everything else about you are erased.")
