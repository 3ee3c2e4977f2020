"""`foodhunter search`."""

from pathlib import Path
from typing import Annotated, Any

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

    rows = inputs(query, file, "query", encoding)
    with open_app() as app:
        for row in tqdm(rows, "Searching", delay=1, disable=len(rows) < 2):
            found = app.searcher.results(row["query"], row.get("place"), limit)
            print_json(found) if as_json else typer.echo(_listing(row["query"], found))


def _listing(query: str, found: dict[str, list[dict[str, Any]]]) -> str:
    from bot.views.wording import dotted, printable, shorten

    lines = [f"Places for “{query}”" if found["places"] else "Nothing was found."]
    lines += [f"{p['score']:7.2f}  {dotted(p['name'], p['canteen'])}" for p in found["places"]]
    lines += ["Reviews"] * bool(found["reviews"])
    for review in found["reviews"]:
        text = shorten(" ".join(review["text"].split()), 160)
        lines.append(f"{review['score']:7.2f}  {review['place']}: {text}")
    return printable("\n".join(lines))
