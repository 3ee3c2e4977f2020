"""Works out which place a review is about."""

import re
from dataclasses import dataclass

from rapidfuzz import fuzz

from bot.services.directory import Directory, Place
from bot.services.names import LEADS_TO_A_PLACE, key

LONGEST_NAME = 60
_COLON = re.compile(r"[:：](?![\d/)(])|(?<!\d)[:：](?=\d)")  # not a time, a link or a smiley
_NAME_AFTER_AT = re.compile(r"\b(?:[Aa]t|[Ff]rom) ([A-Z][\w'’]*(?: (?:[A-Z\d][\w'’]*|&)){0,4})")


@dataclass(frozen=True)
class Located:
    text: str  # without a heading that only names the place
    place: Place | None
    candidates: list[Place]
    name: str | None = None  # what the author seems to call a place that is not known


def locate(message: str, directory: Directory, *, headed: bool = False) -> Located:
    """`headed` says that the words before a colon are meant as the place, as after /review."""
    splits = _splits(message)
    for opening, body in splits:
        if named := directory.called(opening):
            return Located(body, named[0] if len(named) == 1 else None, named)

    heading = splits[0][0] if splits and len(splits[0][0]) <= LONGEST_NAME else None
    mentions = directory.mentions(message)
    everything = directory.narrow(mentions)
    meant = [mention for mention in mentions if not mention.set_aside]
    named = directory.narrow(meant)
    if len(named) > 1:  # "chicken rice at Golden Rooster", where a stall is called Chicken Rice
        introduced = directory.narrow([m for m in meant if m.after in LEADS_TO_A_PLACE])
        dishes = {key(category) for place in introduced for category in place.categories}
        named = [place for place in named if place in introduced or key(place.name) not in dishes]

    found = _NAME_AFTER_AT.search(message)
    unknown = found[1] if found and not directory.names.mentions(found[0]) else None
    if heading and (headed or (heading.istitle() and not unknown and not named)):
        unknown = heading
    # "Golden Wok is bad: ..." names a known place; "Golden Wok Express: ..." may be another.
    if heading and (inside := directory.names.mentions(heading)):
        others = heading[: inside[0].span[0]] + heading[inside[-1].span[1] :]
        if not re.search(r"\w [A-Z]|^ [A-Z]", others) and not directory.inside(inside[0].places[0]):
            heading = unknown = None
    if len(named) == 1 and not (headed and heading):
        stall_unknown = unknown and directory.inside(named[0].id)
        if not stall_unknown:
            return Located(message, named[0], named)
    similar = [directory[place] for place in directory.names.similar(unknown, 3)] if unknown else []
    return Located(message, None, list(dict.fromkeys(similar + named + everything)), unknown)


def text_for(place: Place, message: str, directory: Directory) -> str:
    """Return the review's text, once its author has said that it is about `place`."""
    for heading, body in _splits(message):
        names = (place.name, place.full_name, *place.aliases)
        alike = max(fuzz.ratio(key(heading), key(name)) for name in names) >= 70
        if directory.called(heading) or (alike and not directory.names.mentions(heading)):
            return body
    return message


def _splits(message: str) -> list[tuple[str, str]]:
    """A name may have a colon of its own, so there can be several ways to split."""
    colons = list(_COLON.finditer(message.partition("\n")[0][:250]))[:3]
    splits = [(message[: c.start()].strip(), message[c.end() :].strip()) for c in colons]
    return [(heading, body) for heading, body in splits if heading]
