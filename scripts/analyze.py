"""`foodhunter analyze`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from bot.errors import Refusal
from scripts.common import AsJson, Encoding, inputs, print_json, settings


def analyze(
    text: Annotated[list[str] | None, typer.Argument(show_default=False)] = None,
    file: Annotated[Path | None, typer.Option(help="A table with a column called text.")] = None,
    as_json: AsJson = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the words that moved the stars, and how far.")
    ] = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Show the stars, tags and intent of a text. Nothing is stored."""
    from tqdm import tqdm

    from bot.services.models import Models, in_parallel, model_store
    from nlp import LONGEST_TEXT

    texts = [row["text"] for row in inputs(text, file, "text", encoding)]
    if any(len(each) > LONGEST_TEXT for each in texts):
        raise Refusal(f"A text can have {LONGEST_TEXT:,} characters at most.")
    given = settings()
    models = Models(model_store(given.data_dir), given.tagger)
    describe = partial(models.describe, explained=explain)
    for found in tqdm(in_parallel(describe, texts), "Analysing", len(texts), delay=1):
        print_json(found) if as_json else typer.echo(_line(found))


def _line(found: dict[str, Any]) -> str:
    colours = {"positive": "🟢", "neutral": "🟡", "negative": "🔴"}
    stars = f"{'★' * found['stars']:☆<5} ({found['probabilities'][found['stars'] - 1]:.0%})"
    tags = (f"{colours[tag['sentiment']]} {tag['label']}" for tag in found["tags"])
    moved = (f"\n  {each['effect']:+.2f}  {each['words']}" for each in found.get("explanation", ()))
    return "  ".join([stars, found["intent"], *tags]) + "".join(moved)
