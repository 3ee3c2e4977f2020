"""Answers a question about one place with a count of the people on each side."""

from collections.abc import Iterator
from dataclasses import dataclass

from bot.services import quotes
from bot.services.directory import Directory
from bot.services.quotes import Quote
from bot.services.understanding import Understanding
from nlp.labels import subject
from storage.tallies import Sides, Slice, Tallies, Tally

# A word of these topics ("clean", "queue") asks about the whole topic. Ambience is too mixed
# for that: opinions on the music say nothing about the seats.
WHOLE_TOPICS = ("price", "portion", "wait", "service", "cleanliness")


@dataclass(frozen=True)
class Verdict:
    topic: str | None  # or else `thing`, or else the place as a whole
    thing: str | None
    sides: Sides
    praise: Quote | None
    complaint: Quote | None


def weigh(tallies: Tallies, asked: Understanding, directory: Directory) -> Verdict | None:
    """Return None if nobody has given an opinion on what is asked."""
    here = tallies.now().within(Slice(directory.with_stalls([asked.named[0].id])))
    for topic, thing, tally in _readings(asked, here):
        if sum(sides := tally.sides()):
            praise = quotes.best(tallies.examples(tally.feeling("positive")))
            used = [praise.text] if praise else []
            complaint = quotes.best(tallies.examples(tally.feeling("negative")), used)
            return Verdict(topic, thing, sides, praise, complaint)
    return None


def _readings(asked: Understanding, here: Tally) -> Iterator[tuple[str | None, str | None, Tally]]:
    """Yield a topic or a thing that the question may be about, narrowest first, with its tags."""
    focus = subject(asked.query.focus)
    if focus in ("food", "ambience"):
        yield focus, None, here.on(focus)
    elif asked.general:
        yield None, None, here
    elif asked.topic in WHOLE_TOPICS:
        yield asked.topic, None, here.on(asked.topic)
    else:
        for thing in dict.fromkeys([asked.query.focus, *asked.sought]):
            yield None, thing, here.about(subject(thing))
