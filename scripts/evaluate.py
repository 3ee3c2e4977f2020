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


Candidates = Annotated[
    list[str] | None,
    typer.Option("--candidate", help="A version; may be repeated. The newest, if left out."),
]
Everything = Annotated[bool, typer.Option("--all", help="Every version that has been trained.")]
Out = Annotated[Path | None, typer.Option(help="A folder for the report.")]


@commands.command()
def stars(
    files: Files = None,
    candidates: Candidates = None,
    everything: Everything = False,
    out: Out = None,
    stress: Annotated[
        bool, typer.Option(help="Add typos, one star class, very long reviews and late verdicts.")
    ] = False,
    seed: Seed = 0,
) -> None:
    """Compare candidates with the live model in accuracy, latency and size; write a report."""
    _report("stars", files, candidates, everything, out, seed if stress else None)


@commands.command("tags")
@commands.command("intent")
def tags_or_intent(
    context: typer.Context,
    files: Files = None,
    candidates: Candidates = None,
    everything: Everything = False,
    out: Out = None,
) -> None:
    """Compare candidates with the live model, and write a report."""
    _report(str(context.info_name), files, candidates, everything, out)


def _report(
    kind: str,
    files: list[Path] | None,
    candidates: list[str] | None,
    everything: bool,
    out: Path | None,
    stress_seed: int | None = None,
) -> None:
    from bot.retraining import report

    with open_app() as app:
        versions = app.models.store.versions(kind) if everything else candidates or []
        table, file = report.evaluate(app, kind, files or [], versions, out, stress_seed)
    typer.echo(table, nl=False)
    note(f"Report: {file}")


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
