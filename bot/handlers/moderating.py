"""Reporting a review, and the owners' commands."""

import re
from collections.abc import Iterator

from bot.errors import Refusal
from bot.handlers.turn import Turn
from bot.services.browsing import Page
from bot.services.directory import Place
from bot.services.moderation import Case
from bot.views import moderation as views
from bot.views.message import Reply, Toast, View
from bot.views.wording import bold, count, heading


def report(turn: Turn, review_id: int) -> Iterator[Reply]:
    is_new = turn.app.moderation.report(turn.person_id, review_id)
    yield Toast("Thanks. The moderators will look at it.")
    if is_new:
        yield from map(views.new_report, turn.app.settings.owners)


def queue(turn: Turn, page: int = 0) -> View:
    moderation = turn.app.moderation
    waiting: list[Case | Place] = [*moderation.queue(), *moderation.unconfirmed_places()]
    return views.queue(Page.of(waiting, page, 1))


def hidden(turn: Turn, page: int) -> View:
    return views.hidden(Page.of(turn.app.moderation.hidden(), page, 1))


def hide(turn: Turn, review_id: int) -> View:
    turn.app.moderation.hide(review_id)
    return queue(turn)


def keep(turn: Turn, review_id: int) -> View:
    turn.app.moderation.keep(review_id)
    return queue(turn)


def restore(turn: Turn, review_id: int) -> View:
    turn.app.moderation.keep(review_id)
    return hidden(turn, 0)


def ban_author(turn: Turn, review_id: int) -> View:
    turn.app.moderation.ban(turn.app.moderation.author_of(review_id))
    return queue(turn)


def unban_author(turn: Turn, review_id: int) -> View:
    turn.app.moderation.unban(turn.app.moderation.author_of(review_id))
    return hidden(turn, 0)


def confirm(turn: Turn, place_id: int) -> View:
    turn.app.editing.confirm(turn.app.directory.current()[place_id])
    return queue(turn)


def ban(turn: Turn) -> View:
    moderation = turn.app.moderation
    return View(
        f"Banned, and {count(moderation.ban(moderation.person(turn.text)), 'review')} hidden."
    )


def unban(turn: Turn) -> View:
    moderation = turn.app.moderation
    return View(
        f"Ban lifted, and {count(moderation.unban(moderation.person(turn.text)), 'review')} back."
    )


def add_place(turn: Turn) -> View:
    if not turn.text:
        raise Refusal("Try /addplace Stall, Canteen. A canteen needs only its own name.")
    name, *canteen = re.split(r"\s*(?:\||->|→|,(?!.*(?:[,|]|->)))\s*", turn.text, maxsplit=1)
    return View(f"{heading(turn.app.editing.add_named(name, ''.join(canteen)))} is on the list.")


def remove_place(turn: Turn) -> View:
    if not turn.text:
        raise Refusal("Try /removeplace Name")
    place = turn.app.directory.current().find(turn.text)
    turn.app.editing.remove(place)
    return View(f"{heading(place)} is removed.")


def merge(turn: Turn) -> View:
    source, name = _place_and_name(turn, "/merge Duplicate -> Place to keep")
    target = turn.app.directory.current().find(name)
    turn.app.editing.merge(source, target)
    return View(f"{bold(source.name)} is now part of {heading(target)}.")


def rename(turn: Turn) -> View:
    place, name = _place_and_name(turn, "/rename Old name -> New name")
    turn.app.editing.rename(place, name)
    return View(f"{bold(place.name)} is now called {bold(name)}.")


def alias(turn: Turn) -> View:
    place, name = _place_and_name(turn, "/alias Place -> Nickname")
    turn.app.editing.alias(place, name)
    return View(f"{bold(name)} now also means {heading(place)}.")


def _place_and_name(turn: Turn, usage: str) -> tuple[Place, str]:
    parts = re.split(r"\s*(?:->|→|\|| into )\s*", turn.text)
    if len(parts) != 2 or not all(parts):
        raise Refusal(f"Try {usage}")
    return turn.app.directory.current().find(parts[0]), parts[1]
