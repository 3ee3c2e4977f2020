"""/digest, /follow and /alerts, and what happens to them when a group changes."""

from telegram import ChatMember

from bot.errors import Refusal
from bot.handlers.turn import Turn
from bot.services.schedules import Schedule
from bot.views import summaries
from bot.views.message import View


def digest(turn: Turn) -> View:
    if turn.text:
        schedule = None if turn.text.lower() == "off" else Schedule.parse(turn.text)
        turn.app.subscriptions.schedule(turn.audience, schedule)
    return _plan(turn)


def follow(turn: Turn) -> View:
    return _set_following(turn, following=True)


def unfollow(turn: Turn) -> View:
    return _set_following(turn, following=False)


def alerts(turn: Turn) -> View:
    if turn.text.lower() not in ("on", "off", ""):
        raise Refusal("Try /alerts on or /alerts off.")
    if turn.text:
        turn.app.subscriptions.want_alerts(turn.audience, turn.text.lower() == "on")
    return _plan(turn)


def upgraded(turn: Turn) -> None:
    """Telegram announces it in both the old chat and the new."""
    message = turn.message
    old, new = (
        message.migrate_from_chat_id or turn.chat.id,
        message.migrate_to_chat_id or turn.chat.id,
    )
    turn.app.subscriptions.move(old, new)


def membership(turn: Turn) -> None:
    change = turn.update.my_chat_member
    if change and change.new_chat_member.status in (ChatMember.LEFT, ChatMember.BANNED):
        turn.app.subscriptions.drop(turn.chat.id)


def _set_following(turn: Turn, *, following: bool) -> View:
    if turn.text:
        place = turn.app.directory.current().find(turn.text)
        turn.app.subscriptions.follow(turn.audience, place, following)
    return _plan(turn)


def _plan(turn: Turn) -> View:
    return summaries.plan(turn.app.subscriptions.plan(turn.audience), str(turn.app.settings.zone))
