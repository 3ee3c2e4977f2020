"""The command's table of contents, and what a failure looks like."""

import ctypes
import io
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from scripts import (
    analyze,
    chat,
    evaluate,
    files,
    models,
    moderate,
    places,
    run,
    search,
    summary,
    train,
    upkeep,
)
from scripts.common import note

M_ARENA_MAX = -8  # from glibc's malloc.h

cli = typer.Typer(
    help="Food Hunter: a Telegram bot for campus food.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they print local variables, the token among them
    rich_markup_mode=None,
)
cli.command()(run.run)
cli.command()(chat.chat)
cli.command("import")(files.import_)
cli.command()(files.export)
cli.command()(analyze.analyze)
cli.command()(search.search)
cli.command()(summary.summary)
cli.add_typer(places.commands, name="places")
cli.add_typer(moderate.commands, name="moderate")
cli.add_typer(train.commands, name="train")
cli.add_typer(evaluate.commands, name="evaluate")
cli.add_typer(models.commands, name="models")
cli.command()(upkeep.reindex)
cli.command()(upkeep.backup)
cli.command()(upkeep.restore)
cli.command()(upkeep.doctor)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"foodhunter {version('foodhunter')}")
        raise typer.Exit


@cli.callback()
def _options(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main() -> None:
    # Each text is small and gets one core; numpy's own threads would only spin beside it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PTB_TIMEDELTA", "1")
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_ARENA_MAX, 1)  # a heap for each thread would hold 200 MB more, for no gain
    # A thread that is back from a model or from SQL would wait 5 ms for the interpreter.
    sys.setswitchinterval(0.0002)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has stars and emoji
    try:
        cli(prog_name="foodhunter")
    except Exception as error:
        from bot.explaining import explain

        if (message := explain(error)) is None:
            raise
        note(message)
        sys.exit(1)
