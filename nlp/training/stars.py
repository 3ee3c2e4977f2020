"""Trains the star model."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from nlp.stars import encode
from nlp.training.backbone import Network, masked_mean, token_batch
from nlp.training.export import export
from nlp.training.loop import fit
from nlp.training.messages import chat_reviews
from nlp.training.noise import with_typos
from nlp.training.recipe import Recipe

NOISY_SHARE = 0.12
ROWS_PER_REPEAT = 60_000  # the chat examples make up a fiftieth of a large run


@dataclass
class _Example:
    ids: list[int]
    stars: int

    def __len__(self) -> int:
        return len(self.ids)


class StarNetwork(Network):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        self.head = nn.Linear(self.width, 5)

    def forward(self, ids: Tensor, mask: Tensor, stars: Tensor) -> Tensor:
        logits: Tensor = self.head(masked_mean(self.states(ids, mask), mask)).float()
        # Stars are ordered: the second term makes a far miss cost more than a near one.
        gap = logits.softmax(-1).cumsum(-1) - nn.functional.one_hot(stars - 1, 5).cumsum(-1)
        return nn.functional.cross_entropy(logits, stars - 1) + gap.square().sum(-1).mean()

    def serve(self, ids: Tensor) -> Tensor:
        probabilities: Tensor = self.head(self.states(ids).mean(1)).softmax(-1)
        return probabilities


def train(reviews: Sequence[tuple[str, int]], recipe: Recipe, folder: Path) -> None:
    network, draw = StarNetwork(recipe), random.Random(recipe.seed)

    chat = [(row["text"], row["stars"]) for row in chat_reviews()]
    reviews = [*reviews, *chat * (len(reviews) // ROWS_PER_REPEAT)]

    def example(text: str, stars: int) -> _Example:
        typed = with_typos(text, draw) if draw.random() < NOISY_SHARE else text
        return _Example(encode(network.tokenizer, typed), stars)

    epochs = [[example(*row) for row in tqdm(reviews, "Reading")] for _ in range(recipe.epochs)]
    fit(network, epochs, _collate, recipe, folder / "checkpoints")
    export(network, folder, ids=encode(network.tokenizer, "The soup was hot."))


def _collate(batch: list[_Example]) -> dict[str, Tensor]:
    return {**token_batch([e.ids for e in batch]), "stars": torch.tensor([e.stars for e in batch])}
