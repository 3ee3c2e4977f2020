"""`foodhunter summary`."""

from pathlib import Path
from typing import Annotated

import typer

from scripts.common import AsJson, note, open_app, print_json


def summary(
    words: Annotated[list[str] | None, typer.Argument(metavar="[PLACE] [7d|30d|all]")] = None,
    as_json: AsJson = False,
    chart: Annotated[
        Path | None, typer.Option(help="Also draw the chart, as this PNG file.")
    ] = None,
) -> None:
    """Sum up a stall, a canteen or the campus, as /summary does."""
    from bot.views import charts, summaries
    from bot.views.wording import without_markup

    with open_app() as app:
        place, days = app.summarising.requested(" ".join(words or ()))
        found = app.summarising.last_days(place, days)
        if as_json:
            print_json(summaries.as_json(found, days))
        else:
            typer.echo(without_markup(summaries.summary(found, days).text))
        if days and not found.score.reviews:
            note("Add `all` to see all time.")
        if chart:
            view = charts.chart(
                found, days, app.summarising.stars_over_time(found), app.settings.zone
            )
            if view and view.attachment:
                chart.write_bytes(view.attachment.content)
            else:
                note("There is nothing to chart.")
