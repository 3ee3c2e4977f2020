"""Trains a star model of any design."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from nlp.training.backbone import token_batch
from nlp.training.export import export
from nlp.training.loop import Curve, fit
from nlp.training.messages import chat_reviews
from nlp.training.noise import with_typos
from nlp.training.recipe import Recipe
from nlp.training.stars.assembly import Reviews, assemble
from nlp.training.stars.design import Design
from nlp.training.stars.network import StarNetwork
from nlp.training.stars.ngrams import Ngrams

NGRAMS = Recipe(epochs=2, rate=0.01, batch_rows=512)  # a minute for half a million reviews
NGRAM_ROWS = 50_000  # what their recipes were chosen on, at least
NOISY_SHARE = 0.12
ROWS_PER_REPEAT = 60_000  # the chat examples make up a fiftieth of a large run
CURVE_ROWS = 400
CALIBRATION_ROWS = range(1000, 6001)  # fewer held-out rows would flatter their own scores


@dataclass
class _Example:
    ids: list[int]
    stars: int

    def __len__(self) -> int:
        return len(self.ids)


def train(
    reviews: Reviews,
    held_out: Reviews,
    design: Design,
    recipe: Recipe,
    folder: Path,
    lexicon: Mapping[str, float],
) -> Curve:
    network = assemble(design, recipe, reviews, lexicon)
    epochs = _epochs(network, reviews, recipe)
    checks = [_Example(design.ids(network.tokenizer, text), stars) for text, stars in held_out]

    def windows(examples: Sequence[_Example]) -> list[_Example]:
        return [_Example(design.window(each.ids), each.stars) for each in examples]

    def run(part: StarNetwork | Ngrams, rows: Sequence[Sequence[_Example]], how: Recipe) -> Curve:
        check = partial(_validate, part, windows(_at_most(CURVE_ROWS, checks)))
        return fit(part, rows, _collate, how, folder / "checkpoints" / type(part).__name__, check)

    if design.ngrams:
        learnt_before = recipe.continues and Design.load(Path(recipe.base)).ngrams
        read = epochs[0] if design.encoder else windows(epochs[0])
        how = replace(NGRAMS, seed=recipe.seed) if design.encoder else recipe
        if not learnt_before:
            network.ngrams.count([each.ids for each in read])
            how = _scaled_down(how, len(read))
        curve = run(network.ngrams, [read] * how.epochs, how)
        network.ngrams.requires_grad_(False)
    if design.encoder:
        cut = [windows(epoch) for epoch in epochs]
        curve = run(network, cut * (recipe.epochs // len(cut)), recipe)

    if design.calibrated:
        unseen = len(checks) >= CALIBRATION_ROWS.start
        rows = _at_most(CALIBRATION_ROWS[-1], checks if unseen else epochs[0])
        parts = [_logits(network, windows(rows))] if design.encoder else []
        parts += [_logits(network.ngrams, rows)] if design.ngrams else []
        stars = torch.tensor([each.stars for each in rows])
        network.calibrate(torch.stack(parts, -1), stars, unseen=unseen)
    example = design.ids(network.tokenizer, "The soup was hot.")
    export(network, folder, ids=example, whole=example)
    design.save(folder)
    return curve


def _scaled_down(recipe: Recipe, rows: int) -> Recipe:
    """With fewer rows, the n-grams need more and larger steps to get anywhere from zero."""
    share = min(1, rows / NGRAM_ROWS)
    batch_rows = recipe.batch_rows and math.ceil(recipe.batch_rows * share)
    return replace(recipe, batch_rows=batch_rows, rate=recipe.rate / math.sqrt(share))


def _epochs(network: StarNetwork, reviews: Reviews, recipe: Recipe) -> list[list[_Example]]:
    """Return just one if they would all be the same."""
    design, draw = network.design, random.Random(recipe.seed)
    if design.augmented:
        chat = [(row["text"], row["stars"]) for row in chat_reviews()]
        reviews = [*reviews, *chat * (len(reviews) // ROWS_PER_REPEAT)]

    def example(text: str, stars: int) -> _Example:
        noisy = design.augmented and draw.random() < NOISY_SHARE
        typed = with_typos(text, draw) if noisy else text
        return _Example(design.ids(network.tokenizer, typed), stars)

    return [
        [example(*row) for row in tqdm(reviews, "Reading", delay=1)]
        for _ in range(recipe.epochs if design.augmented else 1)
    ]


def _at_most(rows: int, examples: list[_Example]) -> list[_Example]:
    return examples[:: (len(examples) - 1) // rows + 1]


def _collate(batch: list[_Example]) -> dict[str, Tensor]:
    return {**token_batch([e.ids for e in batch]), "stars": torch.tensor([e.stars for e in batch])}


@torch.no_grad()
def _logits(part: StarNetwork | Ngrams, examples: Sequence[_Example]) -> Tensor:
    device, logits = next(part.parameters()).device, torch.empty(len(examples), 5)
    for rows in torch.tensor(list(map(len, examples))).argsort().split(16):
        batch = token_batch([examples[row].ids for row in rows])
        logits[rows] = part.logits(batch["ids"].to(device), batch["mask"].to(device)).float().cpu()
    return logits


def _validate(part: StarNetwork | Ngrams, examples: Sequence[_Example]) -> dict[str, float]:
    logits, labels = _logits(part, examples), torch.tensor([each.stars - 1 for each in examples])
    loss = torch.nn.functional.cross_entropy(logits, labels)
    return {"loss": loss.item(), "accuracy": (logits.argmax(-1) == labels).float().mean().item()}
