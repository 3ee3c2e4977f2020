"""Fine-tunes Sentence-BERT to put a question near the sentences that answer it."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.losses import MultipleNegativesRankingLoss
from torch import Tensor

from nlp.embedder import LONGEST
from nlp.training.backbone import Network, pretrained, token_batch
from nlp.training.export import export
from nlp.training.loop import fit
from nlp.training.recipe import Recipe

ANSWERS_A_QUESTION = 4  # an epoch, so that broad questions do not drown the rest


@dataclass
class _Example:
    question: list[int]
    answer: list[int]

    def __len__(self) -> int:
        return len(self.question) + len(self.answer)


class EmbedderNetwork(Network):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__(pretrained(recipe))
        model = SentenceTransformer(recipe.base, device="cpu")
        self.encoder = model[0].get_submodule("auto_model")
        self.encoder.pooler = None  # type: ignore[assignment]
        self.loss = MultipleNegativesRankingLoss(model)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        """The batch is the questions, then their answers in the same order."""
        halves = zip(ids.chunk(2), mask.chunk(2), strict=True)
        loss: Tensor = self.loss([{"input_ids": i, "attention_mask": m} for i, m in halves], None)
        return loss

    def serve(self, ids: Tensor) -> Tensor:
        return self.states(ids)


def train(answers: Sequence[tuple[str, Sequence[str]]], recipe: Recipe, folder: Path) -> None:
    network, draw = EmbedderNetwork(recipe), random.Random(recipe.seed)

    def encode(text: str) -> list[int]:
        return list(network.tokenizer.encode(text).ids[:LONGEST])

    epochs = [
        [
            _Example(encode(question), encode(text))
            for question, texts in answers
            for text in draw.sample(texts, min(len(texts), ANSWERS_A_QUESTION))
        ]
        for _ in range(recipe.epochs)
    ]
    fit(network, epochs, _collate, recipe, folder / "checkpoints")
    del network.loss  # it holds the encoder a second time, under other names
    export(network, folder, ids=encode("The soup was hot."))


def _collate(batch: list[_Example]) -> dict[str, Tensor]:
    return token_batch([e.question for e in batch] + [e.answer for e in batch])
