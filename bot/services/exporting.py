"""Writes reviews out, in a form that `import` reads back. Authors are never included."""

import json
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from typing import Any, TextIO

from bot.services.directory import DirectoryCache, Place
from storage import reviews
from storage.database import Database
from storage.files.spreadsheet import write_csv
from storage.schema import Review

COLUMNS = "id place canteen text author_stars predicted_stars stars date tags".split()


def published(
    database: Database, directory: DirectoryCache, zone: tzinfo
) -> Iterator[dict[str, Any]]:
    with database.read() as session:
        places = directory.current().places
        for review in reviews.all_published(session):
            yield row(
                review, places.get(review.place_id) or directory.current()[review.place_id], zone
            )


def row(review: Review, place: Place, zone: tzinfo) -> dict[str, Any]:
    return {
        "id": review.public_id,
        "place": place.name,
        "canteen": place.canteen,
        "text": review.text,
        "author_stars": review.author_stars,
        "predicted_stars": review.predicted_stars,
        "stars": review.stars,
        "date": review.written_at and review.written_at.astimezone(zone).isoformat(),
        "tags": [
            {
                "label": tag.label,
                "target_span": [tag.target_start, tag.target_end],
                "opinion_span": [tag.opinion_start, tag.opinion_end],
                "sentiment": tag.sentiment,
                "topic": tag.topic,
            }
            for tag in review.tags
        ],
    }


def write_table(file: TextIO, rows: Iterable[dict[str, Any]]) -> None:
    flat = (each | {"tags": "; ".join(tag["label"] for tag in each["tags"])} for each in rows)
    write_csv(file, COLUMNS, flat)


def write_lines(file: TextIO, rows: Iterable[dict[str, Any]]) -> None:
    file.writelines(json.dumps(each) + "\n" for each in rows)
