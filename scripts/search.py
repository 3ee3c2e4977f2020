"""`foodhunter search`."""

from pathlib import Path
from typing import Annotated

import typer

from scripts.common import AsJson, Encoding, inputs, open_app, print_json


def search(
    query: Annotated[list[str] | None, typer.Argument(show_default=False)] = None,
    file: Annotated[Path | None, typer.Option(help="A table with query, and maybe place.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="Places, and reviews.")] = 5,
    as_json: AsJson = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Rank places and reviews for a question, weak matches included."""
    from tqdm import tqdm

    from bot.views.wording import printable, shorten

    rows = inputs(query, file, "query", encoding)
    with open_app() as app:
        for row in tqdm(rows, "Searching", delay=1, disable=len(rows) < 2):
            found = app.searcher.results(row["query"], row.get("place"), limit)
            if as_json:
                print_json(found)
                continue
            lines = [
                f"Places for “{row['query']}”" if any(found.values()) else "Nothing was found."
            ]
            for place in found["places"]:
                lines.append(
                    f"{place['score']:7.2f}  {', '.join(filter(None, (place['name'], place['canteen'])))}"
                )
            lines += ["Reviews"] * bool(found["reviews"])
            for review in found["reviews"]:
                lines.append(
                    f"{review['score']:7.2f}  {review['place']}: {shorten(' '.join(review['text'].split()), 160)}"
                )
            typer.echo(printable("\n".join(lines)))
