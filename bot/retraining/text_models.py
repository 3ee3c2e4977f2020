"""Trains and scores the star, tag and intent models."""

import random
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from bot.app import App
from bot.errors import Refusal
from bot.retraining import cards, examples, promotion, scores
from bot.retraining.examples import Example
from bot.retraining.orders import Order
from bot.services.models import LOADERS, Models, in_parallel
from nlp.text import sentences
from nlp.training.messages import Message
from nlp.training.recipe import Recipe, Unusable
from nlp.training.tagged import Tagged
from storage.files.tables import read_rows

LEAST_ROWS = {"stars": 200, "tags": 100, "intent": 40}
MOST_SCORED = 4000


def train(app: App, order: Order) -> cards.Card:
    kind, store = order.kind, app.models.store
    rows = labelled(app, kind, order.files)
    rows, held_out = (
        (rows, examples.from_files(kind, order.dev)) if order.dev else examples.split(rows)
    )
    if len(rows) < LEAST_ROWS[kind] or len(held_out) < 5:
        raise Refusal(
            f"There are {len(rows)} rows to train on and {len(held_out)} to check with. "
            f"Training {kind} needs at least {LEAST_ROWS[kind]} and 5."
        )
    if kind == "stars" and len({row.label for row in rows}) < 2:
        raise Refusal("Every review has the same stars, so there is nothing to learn.")

    recipe = order.recipe(store.folder(kind))
    start = store.live(kind) if order.from_live_model else cards.portable(recipe.base)
    described = asdict(recipe) | {"base": start, "teacher": order.teacher}
    if kind == "stars":
        design = order.design(recipe)
        described |= asdict(design) | {"vectors": cards.portable(design.vectors or "")}
    files = [*order.files, *order.unlabelled, *order.phrases, *filter(None, [order.lexicon])]
    sources = list(map(cards.short_name, files)) + [cards.CAMPUS] * (not order.files)
    built_on = [recipe.base, order.parts.get("vectors", ""), order.lexicon or ""]
    contents = [cards.digest(Path(path)) for path in built_on if path]
    inputs = [kind, described, sources, contents, order.taught_rows, len(rows), *rows, *held_out]
    version = cards.fingerprint(inputs)
    folder = store.folder(kind, version)

    if finished := store.card(kind, version):  # it may be live, so it is never written again
        card = cards.Card(**finished)
    else:
        card = cards.Card(kind, version, order.command, described, sources, len(rows), order.preset)
        for parent in filter(None, (order.teacher, start if order.from_live_model else None)):
            card.descend_from(store.card(kind, parent))
        try:
            card.curve = _fit(app, order, rows, held_out, recipe, folder)
        except Unusable as problem:
            raise Refusal(str(problem)) from None
        card.write(folder)  # a model cannot be loaded without one
    compare(app, card, held_out, ", ".join(map(cards.short_name, order.dev)) or "held-out rows")
    cards.finish(card, folder)
    return card


def labelled(app: App, kind: str, files: Sequence[Path]) -> list[Example]:
    return examples.from_files(kind, files) if files else examples.from_database(kind, app.database)


def compare(app: App, card: cards.Card, rows: Sequence[Example], name: str) -> None:
    """Put on the card how its model and the live one do on the same rows."""
    store, rows = app.models.store, rows[:: len(rows) // MOST_SCORED + 1]
    kind, live = card.kind, store.live(card.kind)
    versions = [v for v in (card.version, live) if store.folder(kind, v).exists()]
    results = {v: score(kind, predict(candidate(app, kind, v), kind, rows)) for v in versions}
    card.record(f"{name} ({len(rows):,} rows)", results, live)


def candidate(app: App, kind: str, version: str) -> Models:
    return Models(app.models.store, **{kind: app.models.store.folder(kind, version)})


def predict(models: Models, kind: str, rows: Sequence[Example]) -> list[tuple[Any, Any]]:
    """Return each row's label beside the model's output."""

    def output(row: Example) -> object:
        if kind == "stars":
            return models.stars.rate(row.text)
        return (
            Tagged.by(models.tags, row.text)
            if kind == "tags"
            else models.intent.read(row.text).intent
        )

    outputs = tqdm(in_parallel(output, rows), "Scoring", len(rows), delay=1)
    return [(row.label, found) for row, found in zip(rows, outputs, strict=True)]


def score(kind: str, pairs: Sequence[tuple[Any, Any]]) -> scores.Scores:
    if kind == "stars":
        return scores.of_stars(pairs)
    return scores.of_tags(pairs) if kind == "tags" else scores.of_labels(pairs)


def _fit(
    app: App,
    order: Order,
    rows: list[Example],
    held_out: list[Example],
    recipe: Recipe,
    folder: Path,
) -> list[scores.Scores]:
    """Return the validation curve, which only star models have."""
    if order.kind == "stars":
        valences = order.valences()
        from nlp.training.stars import training

        return training.train(rows, held_out, order.design(recipe), recipe, folder, valences)
    if order.kind == "tags":
        from nlp.training import tags

        tags.train([row.label for row in rows], recipe, folder, _taught(app, order, recipe.seed))
    else:
        from nlp.training import intent

        phrases = [row.label for row in examples.from_files("tags", order.phrases)]
        intent.train([Message(*row) for row in rows], phrases, recipe, folder)
    return []


def _taught(app: App, order: Order, seed: int) -> list[Tagged]:
    """Have a larger tagger label real reviews' sentences, for the small one to learn from."""
    if order.teacher is None:
        return []
    promotion.known(app.models.store, "tags", order.teacher)
    teacher = LOADERS["tags"](app.models.store.folder("tags", order.teacher))
    texts = [str(row.values["text"]) for f in order.unlabelled for row in read_rows(f, ["text"])]
    draw = random.Random(seed)
    texts = draw.sample(texts, min(len(texts), order.taught_rows))
    pieces = (text[start:end] for text in texts for start, end in sentences(text))
    usable = list(dict.fromkeys(piece for piece in pieces if 15 <= len(piece) <= 200))
    chosen = draw.sample(usable, min(len(usable), order.taught_rows))
    return list(tqdm(in_parallel(partial(Tagged.by, teacher), chosen), "Teaching", len(chosen)))
