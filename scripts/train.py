"""`foodhunter train`: makes a candidate model. It goes live only when promoted."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from bot.errors import Refusal
from scripts.common import Files, note, open_app

if TYPE_CHECKING:
    from bot.retraining.cards import Card

commands = typer.Typer(
    help="Train a model on FILES or, with none, on what people have told the bot. "
    "Run the same command again to resume.",
    no_args_is_help=True,
)

Base = Annotated[
    str | None,
    typer.Option(help="Start from this Hugging Face encoder or folder, not from the live model."),
]
Dev = Annotated[
    list[Path] | None, typer.Option(help="Score on this file, and hold none of FILES out.")
]
Epochs = Annotated[int | None, typer.Option(min=1, help="Passes over the data.")]
Rate = Annotated[float | None, typer.Option(min=0, help="Learning rate.")]
Steps = Annotated[int | None, typer.Option(min=1, help="Stop after this many batches.")]
BatchTokens = Annotated[int | None, typer.Option(min=64, help="The most in one batch.")]
Seed = Annotated[int, typer.Option(min=0)]


@commands.command()
def stars(
    files: Files = None,
    dev: Dev = None,
    base: Base = None,
    epochs: Epochs = None,
    rate: Rate = None,
    steps: Steps = None,
    minutes: Annotated[float | None, typer.Option(min=0.01, help="Stop after this long.")] = None,
    seed: Seed = 0,
    batch_tokens: BatchTokens = None,
    dropout: Annotated[float | None, typer.Option(min=0, max=0.9)] = None,
    preset: Annotated[
        str | None,
        typer.Option(help="Train a model of the papers; see `foodhunter train presets`."),
    ] = None,
    vectors: Annotated[
        str | None,
        typer.Option(help="A GloVe or word2vec file, word2vec, spacy:PIPELINE or encoder:NAME."),
    ] = None,
    refine: Annotated[
        bool, typer.Option("--refine", help="Move vectors of like sentiment together.")
    ] = False,
    lexicon: Annotated[
        Path | None, typer.Option(help="Refine by this table of word and valence, not by stars.")
    ] = None,
    cleaner: Annotated[Literal["none", "emoji", "rules", "stems"] | None, typer.Option()] = None,
    length: Annotated[int | None, typer.Option(min=8, help="Tokens read of a review.")] = None,
    ngrams: Annotated[
        bool, typer.Option("--ngrams", help="Add a TF-IDF model of the whole text.")
    ] = False,
) -> None:
    """From rows with `text` and `stars`."""
    recipe = _given(epochs=epochs, rate=rate, steps=steps, minutes=minutes, seed=seed)
    recipe |= _given(batch_tokens=batch_tokens, dropout=dropout)
    parts = _given(vectors=vectors, refined=refine or None, cleaner=cleaner, ngrams=ngrams or None)
    design = {"preset": preset, "parts": parts, "length": length, "lexicon": lexicon}
    _train_text("stars", files, dev, base, recipe, **design)


@commands.command()
def presets() -> None:
    """List the star models of the two papers."""
    from nlp.training.stars.presets import PRESETS

    for name, preset in PRESETS.items():
        typer.echo(f"{name:<28}{preset.summary()}")


@commands.command()
def tags(
    files: Files = None,
    dev: Dev = None,
    base: Base = None,
    epochs: Epochs = None,
    rate: Rate = None,
    steps: Steps = None,
    seed: Seed = 0,
    batch_tokens: BatchTokens = None,
    teacher: Annotated[str | None, typer.Option(help="The version of a larger tagger.")] = None,
    unlabelled: Annotated[list[Path] | None, typer.Option(help="Reviews for it to tag.")] = None,
    taught: Annotated[int, typer.Option(min=1, help="How many of their sentences.")] = 50_000,
) -> None:
    """From rows with `text` and `tags`."""
    recipe = _given(epochs=epochs, rate=rate, steps=steps, seed=seed, batch_tokens=batch_tokens)
    teaching = {"teacher": teacher, "unlabelled": unlabelled or (), "taught_rows": taught}
    _train_text("tags", files, dev, base, recipe, **teaching)


@commands.command()
def intent(
    files: Files = None,
    dev: Dev = None,
    base: Base = None,
    epochs: Epochs = None,
    rate: Rate = None,
    steps: Steps = None,
    seed: Seed = 0,
    phrases: Annotated[
        list[Path] | None, typer.Option(help="A tag file, to take dishes and opinions from.")
    ] = None,
) -> None:
    """From rows with `text` and `intent`; rows with `stars` count as reviews."""
    recipe = _given(epochs=epochs, rate=rate, steps=steps, seed=seed)
    _train_text("intent", files, dev, base, recipe, phrases=phrases or ())


@commands.command()
def ranker(
    files: Files = None,
    fresh: Annotated[bool, typer.Option(help="Start from noise, not the live ranker.")] = False,
    seed: Seed = 0,
) -> None:
    """From judged query files, tag files, and the 👍 and 👎 in the database."""
    require_extra()
    from bot.retraining import search_models

    with open_app() as app:
        _announce(search_models.train_ranker(app, files or [], _command(), fresh=fresh, seed=seed))


@commands.command()
def embedder(
    files: Files = None,
    epochs: Epochs = None,
    rate: Rate = None,
    steps: Steps = None,
    seed: Seed = 0,
) -> None:
    """Fine-tune Sentence-BERT on the same data as the ranker."""
    require_extra()
    from bot.retraining import search_models

    recipe = _given(epochs=epochs, rate=rate, steps=steps, seed=seed)
    with open_app() as app:
        _announce(search_models.train_embedder(app, files or [], _command(), recipe))


def require_extra() -> None:
    if not all(map(find_spec, ("torch", "accelerate", "sentence_transformers", "onnx", "gensim"))):
        raise Refusal("Training needs more packages. In a clone, run: pip install '.[train]'")


def _train_text(
    kind: str,
    files: list[Path] | None,
    dev: list[Path] | None,
    base: str | None,
    recipe: dict[str, Any],
    **more: Any,
) -> None:
    require_extra()
    from bot.retraining import orders, text_models

    order = orders.Order(kind, _command(), files or (), dev or (), base, recipe, **more)
    with open_app() as app:
        _announce(text_models.train(app, order))


def _given(**options: object) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _command() -> str:
    from bot.retraining.cards import portable

    return shlex.join(["foodhunter", *map(portable, sys.argv[1:])])


def _announce(card: "Card") -> None:
    from bot.retraining.cards import table

    rival = {f"{card.rival} (live)": card.rival_scores} if card.rival else {}
    typer.echo(f"{card.kind} {card.version}, on {card.scored_on}:")
    typer.echo(table({card.version: card.scores, **rival}), nl=False)
    note(f"To use it: foodhunter models promote {card.kind} {card.version}")
