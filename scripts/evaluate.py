"""`foodhunter evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from scripts.common import Files, note, open_app
from scripts.train import Seed, require_extra

commands = typer.Typer(
    help="Score models on labelled FILES or, with none, on what people have told the bot.",
    no_args_is_help=True,
)

Candidate = Annotated[str | None, typer.Option(help="A version. The newest, if left out.")]


def _text_model(
    context: typer.Context,
    files: Files = None,
    candidate: Candidate = None,
    out: Annotated[Path | None, typer.Option(help="A folder for the report.")] = None,
) -> None:
    """Compare a candidate with the live model, and write a report."""
    from bot.retraining import report

    with open_app() as app:
        table, file = report.evaluate(app, str(context.info_name), files or [], candidate, out)
    typer.echo(table, nl=False)
    note(f"Report: {file}")


for _kind in ("stars", "tags", "intent"):
    commands.command(_kind)(_text_model)


@commands.command()
def ranker(files: Files = None, candidate: Candidate = None) -> None:
    """Compare a candidate with the live ranker."""
    from bot.retraining import search_models

    with open_app() as app:
        typer.echo(search_models.compare_rankers(app, files or [], candidate), nl=False)


@commands.command()
def search(
    files: Files = None, folds: Annotated[int, typer.Option(min=2)] = 5, seed: Seed = 0
) -> None:
    """Cross-validate: score each question with a ranker trained afresh without it."""
    require_extra()
    from bot.retraining import cards, search_models

    with open_app() as app:
        cases = search_models.cases(app, files or [], seed)
    results = search_models.by_source(search_models.cross_validate(cases, folds, seed))
    typer.echo(cards.table(results), nl=False)
