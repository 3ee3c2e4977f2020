"""Trains the tagger, on labelled sentences and on what a larger tagger says of others."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor

from nlp.tags import SENTIMENTS, TOPICS
from nlp.text import Span, Words, overlap, split_words
from nlp.training.backbone import UNKNOWN, padded, token_batch
from nlp.training.export import export, restore
from nlp.training.loop import fit
from nlp.training.messages import chat_reviews
from nlp.training.recipe import Recipe
from nlp.training.tag_network import LONGEST_SPAN, TagNetwork
from nlp.training.tagged import Tagged, as_typed, distinct, without_intensifiers

JOINED_SHARE = 0.25  # in service, short sentences share a pass
CHAT_REPEATS = 3  # they are few, and the closest to real use
LONGEST_INPUT = 256  # tokens


@dataclass
class _Example:
    words: Words
    tags: list[tuple[int, int, int, int]]

    def __len__(self) -> int:
        return len(self.words.ids)


def train(
    labelled: Iterable[Tagged], recipe: Recipe, folder: Path, taught: Sequence[Tagged] = ()
) -> None:
    """Each epoch takes all of `labelled` and its own share of `taught`, a teacher's output."""
    network, draw = TagNetwork(recipe), random.Random(recipe.seed)
    chat = list(map(Tagged.from_row, chat_reviews()))
    rows = [without_intensifiers(row) for row in [*distinct(labelled), *CHAT_REPEATS * chat]]
    epochs = []
    for epoch in range(recipe.epochs):
        typed = [as_typed(row, draw) for row in (*rows, *taught[epoch :: recipe.epochs])]
        examples = (_encode(network.tokenizer, row) for row in _joined(typed, draw))
        epochs.append([e for e in examples if len(e.words.spans) > 1 and len(e) <= LONGEST_INPUT])
    restore(network, recipe)
    fit(network, epochs, _collate, recipe, folder / "checkpoints")
    words = split_words(network.tokenizer, "The soup was hot and the rice was not.")
    export(network, folder, ids=words.ids, firsts=words.firsts, lasts=words.lasts)


def _joined(rows: list[Tagged], draw: random.Random) -> list[Tagged]:
    draw.shuffle(rows)
    joined: list[Tagged] = []
    for row in rows:
        if joined and joined[-1].text.endswith((".", "!")) and draw.random() < JOINED_SHARE:
            joined[-1] += row
        else:
            joined.append(row)
    return joined


def _encode(tokenizer: Tokenizer, row: Tagged) -> _Example:
    words = split_words(tokenizer, row.text)

    def number(span: Span) -> int | None:
        inside = [at for at, word in enumerate(words.spans) if overlap(word, span)]
        return (
            inside[0] * LONGEST_SPAN + len(inside) - 1 if 0 < len(inside) <= LONGEST_SPAN else None
        )

    tags = []
    for tag in row.opinions:
        target, opinion = number(tag.target), number(tag.opinion)
        if target is not None and opinion is not None:
            topic = TOPICS.index(tag.topic) if tag.topic else UNKNOWN
            tags.append((target, opinion, 1 + SENTIMENTS.index(tag.sentiment), topic))
    return _Example(words, tags)


def _collate(batch: list[_Example]) -> dict[str, Tensor]:
    tags = [(text, *tag) for text, example in enumerate(batch) for tag in example.tags]
    return {
        **token_batch([example.words.ids for example in batch]),
        "firsts": padded([example.words.firsts for example in batch]),
        "lasts": padded([example.words.lasts for example in batch]),
        "tags": torch.tensor(tags, dtype=torch.long).reshape(-1, 5),
    }
