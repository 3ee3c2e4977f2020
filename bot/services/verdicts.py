"""Answers a question about one place with a count of the people on each side."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement
from sqlalchemy.orm import Session

from bot.services import quotes
from bot.services.directory import Directory
from bot.services.quotes import Quote
from bot.services.understanding import Understanding
from nlp.labels import subject
from storage import tallies
from storage.schema import Tag

# A word of these topics ("clean", "queue") asks about the whole topic. Ambience is too mixed
# for that: opinions on the music say nothing about the seats.
WHOLE_TOPICS = ("price", "portion", "wait", "service", "cleanliness")


@dataclass(frozen=True)
class Verdict:
    topic: str | None  # or else `thing`, or else the place as a whole
    thing: str | None
    sides: tallies.Sides
    praise: Quote | None
    complaint: Quote | None


def weigh(session: Session, asked: Understanding, directory: Directory) -> Verdict | None:
    """Return None if nobody has given an opinion on what is asked."""
    part = tallies.Slice(directory.with_stalls([asked.named[0].id]))
    thing = subject(asked.query.focus)
    attempts: list[tuple[str | None, str | None, list[ColumnElement[bool]]]]
    if thing in ("food", "ambience"):
        attempts = [(thing, None, [Tag.topic == thing])]
    elif asked.general:
        attempts = [(None, None, [])]
    else:
        things = dict.fromkeys([asked.query.focus, *asked.sought])
        attempts = [(None, each, [tallies.about(subject(each))]) for each in things]
        if asked.topic in WHOLE_TOPICS:
            attempts = [(asked.topic, None, [Tag.topic == asked.topic])]
    for topic, about, which in attempts:
        sides = tallies.sides(session, part, [], *which).get((), tallies.Sides())
        if sum(sides):
            praise, complaint = (
                quotes.best(tallies.examples(session, part, *which, Tag.sentiment == sentiment))
                for sentiment in ("positive", "negative")
            )
            complaint = (
                None if praise and complaint and praise.text == complaint.text else complaint
            )
            return Verdict(topic, about, sides, praise, complaint)
    return None
