"""Example messages for the intent model, made from patterns and restyled at random."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nlp.text import Span, sentences
from nlp.topics import weak_topic
from nlp.training.noise import with_typos
from nlp.training.tagged import Tagged

EXAMPLES = Path(__file__).with_name("examples")
_MARKED = re.compile(r"\[([^]]*)]|<([^>]*)>")  # [sought] and <unwanted>
_ASKING = re.compile(r"(wh\w+|how|is|are|can|do|does|any)\b", re.IGNORECASE)
WISH_OF = {"positive": "praise", "negative": "complaints"}


@dataclass(frozen=True)
class Message:
    """None marks a label that is not known."""

    text: str
    intent: str | None
    wish: str | None = None
    topic: str | None = None
    roles: tuple[tuple[Span, str], ...] | None = None


def chat_reviews() -> list[dict[str, Any]]:
    """Return our own model-labelled reviews, with stars and tags, in the language of a chat."""
    return list(map(json.loads, (EXAMPLES / "reviews.jsonl").read_bytes().splitlines()))


def patterns() -> list[tuple[str, str]]:
    """Return each way of asking, with its wish."""
    lines = (EXAMPLES / "questions.tsv").read_text(encoding="utf-8").splitlines()
    return [(wish, pattern) for wish, _, pattern in (line.partition("\t") for line in lines)]


def slot_fillers() -> dict[str, list[str]]:
    return dict(json.loads((EXAMPLES / "slots.json").read_bytes()))


def small_talk() -> list[Message]:
    lines = (EXAMPLES / "other.txt").read_text(encoding="utf-8").splitlines()
    return [Message(line, "other") for line in lines]


def questions(tagged: Sequence[Tagged], times: int, draw: random.Random) -> Iterator[Message]:
    """Fill each pattern `times` over, from our own word lists and from the tags' targets."""
    slots = slot_fillers()
    pairs = [(row.text, tag) for row in tagged for tag in row.opinions]
    dishes = {text[slice(*tag.target)].lower() for text, tag in pairs if tag.topic == "food"}
    slots["dish"] = 2 * slots["dish"] + sorted(d for d in dishes if re.fullmatch(r"[a-z ]+", d))
    others = [text[slice(*t.target)].lower() for text, t in pairs if t.topic not in (None, "food")]
    slots["aspect"] += sorted({word for word in others if word.isalpha() and weak_topic(word)})

    for wish, pattern in patterns():
        for _ in range(times if "{" in pattern else times // 3):
            yield _question(pattern, wish, slots, draw)

    for _ in range(50 * times):  # a bare dish is a search
        yield _question("[{dish}]", "praise", slots, draw)

    # "soggy fries" typed as a search wants complaints. Typed in a chat it may be a review.
    for text, tag in draw.sample(pairs, min(len(pairs), 200 * times)):
        if tag.sentiment in WISH_OF:
            phrase = f"{text[slice(*tag.opinion)]} {text[slice(*tag.target)]}"
            yield Message(phrase, None, WISH_OF[tag.sentiment], tag.topic)


def restyled(message: Message, draw: random.Random) -> Message:
    """Blur the habits of a message's source, which are easier to learn than its intent."""
    text = message.text
    if message.roles is None:  # otherwise the offsets must stay as they are
        text = text.replace("<#>", str(draw.randrange(1, 60)))
        if message.intent == "review" and draw.random() < 0.3:
            text = text[: sentences(text)[:2][-1][1]]
        if draw.random() < 0.3:
            text = re.sub(r"[^\w\s']+", " ", text).strip() or text
        if draw.random() < 0.2:
            text = with_typos(text, draw)
    if draw.random() < 0.5:
        asks = _ASKING.match(text) and message.intent != "review"
        text = text.rstrip(".?! ") + draw.choice(("?", "?", "??", "") if asks else (".", "!", ""))
    return replace(message, text=text or message.text)


def _question(pattern: str, wish: str, slots: dict[str, list[str]], draw: random.Random) -> Message:
    pattern = pattern.replace("{thing}", draw.choice(("{dish}", "{dish}", "{aspect}")))
    filled = re.sub(r"\{(\w+)}", lambda slot: draw.choice(slots[slot[1]]), pattern)
    text, roles, done = "", [], 0
    for found in _MARKED.finditer(filled):
        text += filled[done : found.start()]
        phrase = with_typos(found[1] or found[2], draw, rate=0.06)
        roles.append(((len(text), len(text) + len(phrase)), "sought" if found[1] else "unwanted"))
        text, done = text + phrase, found.end()
    sought = " ".join(found[1] or "" for found in _MARKED.finditer(filled))
    topic = weak_topic(sought) or ("food" if "[{dish}]" in pattern else None)
    if wish == "offtopic":
        return Message(text + filled[done:], "other", "praise", "other", tuple(roles))
    topic = topic if sought.strip() else "other"
    return Message(text + filled[done:], "question", wish, topic, tuple(roles))
