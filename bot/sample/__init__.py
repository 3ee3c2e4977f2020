"""A fictional campus to try the bot on. Its places and reviews are model-written."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from bot.app import App
from bot.services.models import Models, model_store
from bot.settings import Settings
from storage.files.tables import read_rows
from storage.schema import now

FOLDER = Path(__file__).parent


@contextmanager
def sample_campus(settings: Settings) -> Iterator[App]:
    """It lives in a folder of its own that is then deleted, so it never meets real data."""
    with tempfile.TemporaryDirectory(prefix="foodhunter-sample-") as folder:
        with App(settings.apart(Path(folder)), Models(model_store(settings.data_dir))) as app:
            fill(app)
            yield app


def fill(app: App) -> None:
    app.importer.places(read_rows(FOLDER / "places.csv", ["name"]))
    rows = read_rows(FOLDER / "reviews.csv", ["place", "text"])
    for row in rows:  # dated from today, so that "this week" always has reviews
        row.values["date"] = now() - timedelta(int(row.values["days_ago"]), hours=1)
    app.importer.reviews([rows])
