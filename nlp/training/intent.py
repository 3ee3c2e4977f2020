"""Trains the intent model: one small encoder that routes a message and parses a question."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from nlp.intent import INTENTS, LONGEST, ROLES, WISHES
from nlp.tags import TOPICS
from nlp.text import overlap, split_words
from nlp.training.backbone import UNKNOWN, Network, masked_mean, padded, pretrained, token_batch
from nlp.training.export import export, restore
from nlp.training.loop import fit
from nlp.training.messages import Message, chat_reviews, questions, restyled, small_talk
from nlp.training.recipe import Recipe
from nlp.training.tagged import Tagged

LAYERS = 4
MOST_REVIEWS = 12_000  # an epoch; star files hold far more than the other intents have
FILLS = 12  # of each question pattern, an epoch
REPEATS = 3  # of the chat-style examples, which are few and the closest to real use


@dataclass
class _Example:
    ids: list[int]
    labels: list[int]  # intent, wish, topic
    roles: list[int]

    def __len__(self) -> int:
        return len(self.ids)


class IntentNetwork(Network):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__(pretrained(recipe, LAYERS))
        self.heads = nn.ModuleList(nn.Linear(self.width, len(c)) for c in (INTENTS, WISHES, TOPICS))
        self.role = nn.Linear(self.width, len(ROLES))

    def forward(self, ids: Tensor, mask: Tensor, labels: Tensor, roles: Tensor) -> Tensor:
        states = self.states(ids, mask)
        pooled = masked_mean(states, mask)
        loss = sum(_loss(head(pooled), labels[:, at]) for at, head in enumerate(self.heads))
        return (loss + _loss(self.role(states).flatten(0, 1), roles.flatten()) / 3) / len(ids)

    def serve(self, ids: Tensor) -> tuple[Tensor, ...]:
        states = self.states(ids)
        return *(head(states.mean(1)).softmax(-1) for head in self.heads), self.role(states)


def train(
    messages: Sequence[Message],
    tagged: Sequence[Tagged],
    recipe: Recipe,
    folder: Path,
) -> None:
    """`tagged` only lends dishes and opinions to the question patterns."""
    network, draw = IntentNetwork(recipe), random.Random(recipe.seed)
    reviews = [message for message in messages if message.intent == "review"]
    rest = [message for message in messages if message.intent != "review"]
    own = [Tagged.from_row(row) for row in chat_reviews()]
    chat = small_talk() + [Message(row.text, "review") for row in own]
    epochs = []
    for _ in range(recipe.epochs):
        rows = [*rest, *REPEATS * chat, *questions([*own, *tagged], FILLS, draw)]
        rows += draw.sample(reviews, min(len(reviews), MOST_REVIEWS))
        epochs.append([_encode(network.tokenizer, restyled(row, draw)) for row in rows])
    restore(network, recipe)
    fit(network, epochs, _collate, recipe, folder / "checkpoints")
    export(network, folder, ids=network.tokenizer.encode("where is the soup hot?").ids)


def _loss(logits: Tensor, labels: Tensor) -> Tensor:
    return nn.functional.cross_entropy(
        logits.float(), labels, ignore_index=UNKNOWN, reduction="sum", label_smoothing=0.02
    )


def _encode(tokenizer: Tokenizer, message: Message) -> _Example:
    words = split_words(tokenizer, message.text[:LONGEST])
    roles = [UNKNOWN] * len(words.ids)
    if message.roles is not None:
        for word, token in zip(words.spans, words.firsts, strict=True):
            role = next((role for span, role in message.roles if overlap(span, word)), "none")
            roles[token] = ROLES.index(role)
    named = (message.intent, INTENTS), (message.wish, WISHES), (message.topic, TOPICS)
    return _Example(words.ids, [c.index(name) if name else UNKNOWN for name, c in named], roles)


def _collate(batch: list[_Example]) -> dict[str, Tensor]:
    return {
        **token_batch([example.ids for example in batch]),
        "labels": torch.tensor([example.labels for example in batch]),
        "roles": padded([example.roles for example in batch], UNKNOWN),
    }
