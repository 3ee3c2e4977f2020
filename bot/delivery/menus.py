"""The command menus: each kind of chat and person sees only what they can use."""

from collections.abc import Collection
from contextlib import suppress

from telegram import (
    BotCommandScope,
    BotCommandScopeAllChatAdministrators,
    BotCommandScopeAllGroupChats,
    BotCommandScopeAllPrivateChats,
    BotCommandScopeChat,
)
from telegram.error import BadRequest, Forbidden

from bot.delivery.replies import Bot
from bot.handlers.routes import COMMANDS, Who


async def publish(bot: Bot, owners: Collection[int]) -> None:
    async def show(scope: BotCommandScope, *who: Who) -> None:
        menu = [(name, r.menu) for name, r in COMMANDS.items() if r.menu and r.who in who]
        await bot.set_my_commands(menu, scope)

    await show(BotCommandScopeAllPrivateChats(), Who.ANYONE, Who.IN_PRIVATE, Who.ADMIN)
    await show(BotCommandScopeAllGroupChats(), Who.ANYONE)
    await show(BotCommandScopeAllChatAdministrators(), Who.ANYONE, Who.ADMIN)
    for owner in owners:
        with suppress(BadRequest, Forbidden):  # they have not opened a chat with the bot yet
            await show(BotCommandScopeChat(owner), *Who)
