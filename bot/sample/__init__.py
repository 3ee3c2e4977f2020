"""A fictional campus to try the bot on. Its places and reviews are model-written."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from bot.app import App, scratch_app
from bot.services.models import Models, model_store
from bot.settings import Settings
from storage.files.tables import read_rows
from storage.schema import now

FOLDER = Path(__file__).parent


@contextmanager
def sample_campus(settings: Settings) -> Iterator[App]:
    with scratch_app(settings, Models(model_store(settings.data_dir), settings.tagger)) as app:
        fill(app)
        yield app


def fill(app: App) -> None:
    app.importer.places(read_rows(FOLDER / "places.csv", ["name"]))
    rows = read_rows(FOLDER / "reviews.csv", ["place", "text"])
    for row in rows:  # dated from today, so that "this week" always has reviews
        row.values["date"] = now() - timedelta(int(row.values["days_ago"]), hours=1)
    app.importer.reviews([rows])
