"""Reindexing, backup and restore."""

import os
import shutil
import sqlite3
import tempfile
import zipfile
from contextlib import closing, suppress
from pathlib import Path

from tqdm import tqdm

from bot.app import DATABASE, App
from bot.errors import Refusal
from bot.settings import Settings
from storage import changes, reviews
from storage.backup import copy_database
from storage.database import Database


def reindex(app: App) -> None:
    with tqdm(desc="Analysing again", unit=" reviews", delay=1) as progress:
        while done := app.refresher.catch_up():
            progress.update(done)
    with app.database.write() as session:
        changes.start_epoch(session)
    app.indexer.update_indexes()
    if app.indexer.trouble:
        raise Refusal("An index could not be rebuilt. The line above says why.")


def backup(app: App, file: Path) -> int:
    """Write a zip of an SQLite copy of the database, and of the retrained models."""
    if file.exists():
        raise Refusal(f"{file} exists already. Name a new file, so that no backup is overwritten.")
    root = app.settings.data_dir
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        with closing(Database(Path(scratch, DATABASE))) as copy:
            copy_database(app.database, copy)
            total = _reviews(copy)
        with zipfile.ZipFile(Path(scratch, "backup.zip"), "w") as archive:
            archive.write(Path(scratch, DATABASE), DATABASE)
            for model_file in (root / "models").rglob("*"):
                if "checkpoints" not in model_file.relative_to(root).parts:
                    archive.write(model_file, model_file.relative_to(root))
        os.chmod(Path(scratch, "backup.zip"), 0o600)  # it says who wrote what
        Path(scratch, "backup.zip").rename(file)
    return total


def set_aside_if_damaged(settings: Settings) -> Path | None:
    """A damaged SQLite file cannot be written over, so it is renamed, and not deleted."""
    file = settings.data_dir / DATABASE
    if settings.database_url or not file.exists():
        return None
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(file)) as connection:
        if connection.execute("PRAGMA quick_check").fetchone() == ("ok",):
            return None
    folder = Path(tempfile.mkdtemp(prefix="damaged-", dir=settings.data_dir))
    for part in settings.data_dir.glob(f"{DATABASE}*"):
        part.rename(folder / part.name)
    return folder


def restore(app: App, file: Path, *, replace: bool) -> int:
    if app.directory.current().places and not replace:
        raise Refusal("This installation already has data. Use --replace to overwrite it.")
    with tempfile.TemporaryDirectory(dir=app.settings.data_dir) as scratch:
        try:
            with zipfile.ZipFile(file) as archive:
                archive.getinfo(DATABASE)
                archive.extractall(scratch)
        except (zipfile.BadZipFile, KeyError):
            raise Refusal(f"{file} is not a whole backup made by `foodhunter backup`.") from None
        with closing(Database(Path(scratch, DATABASE))) as saved:  # migrates an older one
            copy_database(saved, app.database)
        if Path(scratch, "models").exists():
            shutil.copytree(
                Path(scratch, "models"), app.settings.data_dir / "models", dirs_exist_ok=True
            )
    app.indexer.update_indexes()
    return _reviews(app.database)


def _reviews(database: Database) -> int:
    with database.read() as session:
        return reviews.count(session)
