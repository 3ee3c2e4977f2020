"""Finds an update's route, and checks that its sender may take it."""

import inspect
from typing import NamedTuple

from telegram import Bot, Chat, ChatMember, Message, Update

from bot.errors import Refusal
from bot.handlers import routes
from bot.handlers.routes import Route, Who
from bot.handlers.turn import Turn, command_of
from bot.views.message import NEW_MESSAGE, Toast


class Match(NamedTuple):
    route: Route
    arguments: tuple[int | str, ...] = ()


_DEAD_BUTTON = Match(Route(lambda _: Toast("That button no longer works."), kept=False))


def match(update: Update, bot: Bot) -> Match | None:
    if update.effective_user is None:
        return None
    if tap := update.callback_query:
        return _button(tap.data or "") if tap.message else _DEAD_BUTTON
    if update.inline_query or update.my_chat_member:
        return Match(routes.INLINE if update.inline_query else routes.MEMBERSHIP)
    message = update.message or update.edited_message
    route = message and _message(update, message, bot)
    return Match(route) if route and (update.message or route.edits) else None


async def check_access(who: Who, turn: Turn, bot: Bot) -> None:
    if who is Who.OWNER and turn.person_id not in turn.app.settings.owners:
        raise Refusal("Only this bot's owners can do that.")
    if who in (Who.IN_PRIVATE, Who.OWNER) and not turn.is_private:
        raise Refusal(f"That is private. Ask me in a chat of our own: @{bot.username}")
    if who is Who.ADMIN and not turn.is_private and not await _is_admin(turn, bot):
        raise Refusal("Only this group's admins can change its digest and alerts.")


async def _is_admin(turn: Turn, bot: Bot) -> bool:
    if speaker := turn.message.sender_chat:  # an anonymous admin speaks as the group itself
        return speaker.id == turn.chat.id
    member = await bot.get_chat_member(turn.chat.id, turn.person_id)
    return member.status in (ChatMember.OWNER, ChatMember.ADMINISTRATOR)


def _message(update: Update, message: Message, bot: Bot) -> Route | None:
    if message.via_bot and message.via_bot.id == bot.id:  # a card of ours, shared inline
        return None
    if command := command_of(message):
        name, _, addressee = command[1:].lower().partition("@")
        if addressee not in ("", bot.username.lower()):
            return None
        surely_ours = addressee or message.chat.type == Chat.PRIVATE
        return routes.COMMANDS.get(name, routes.UNKNOWN_COMMAND if surely_ours else None)
    prompt = message.reply_to_message
    if (
        prompt
        and prompt.from_user
        and prompt.from_user.id == bot.id
        and (message.text or message.caption)
    ):
        for opening, route in routes.REPLIES.items():
            if (prompt.text or "").startswith(opening):
                return route
    return next((route for test, route in routes.MESSAGES if test.check_update(update)), None)


def _button(data: str) -> Match:
    """A client can send any data it likes, so it is checked against the handler's signature."""
    action, *given = data.removeprefix(NEW_MESSAGE).split(":")
    if action not in routes.BUTTONS:
        return _DEAD_BUTTON
    route, arguments = routes.BUTTONS[action], list[int | str]()
    _, *wanted = inspect.signature(route.handler).parameters.values()
    for parameter, value in zip(wanted, given, strict=False):
        if parameter.annotation is not int:
            arguments.append(value)
        elif value.isascii() and value.isdigit() and int(value) < 2**31:
            arguments.append(int(value))
    return (
        Match(route, tuple(arguments))
        if len(arguments) == len(wanted) == len(given)
        else _DEAD_BUTTON
    )
