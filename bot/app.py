"""Builds each part once, and passes it to those that use it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from bot.errors import Refusal
from bot.services.alerts import Alerts
from bot.services.analysis import Analyst
from bot.services.answering import Answering
from bot.services.browsing import Browsing
from bot.services.digests import Digests
from bot.services.directory import DirectoryCache
from bot.services.drafting import Drafting
from bot.services.feedback import Feedback
from bot.services.importing import Importer
from bot.services.indexing import Indexer
from bot.services.models import Models, model_store
from bot.services.moderation import Moderation
from bot.services.place_editing import PlaceEditing
from bot.services.privacy import Privacy
from bot.services.profiles import Profiles
from bot.services.refreshing import Refresher
from bot.services.reviewing import Reviewing
from bot.services.searching import Searcher
from bot.services.subscriptions import Subscriptions
from bot.services.summarising import Summarising
from bot.services.understanding import Interpreter
from bot.settings import Settings
from retrieval.keyword import KeywordIndex
from retrieval.keyword.embedded import EmbeddedIndex
from retrieval.vectors import VectorIndex
from storage.database import Database
from storage.tallies import Tallies

DATABASE = "foodhunter.db"


class App:
    """Models load on first use, so a command that needs none pays for none."""

    def __init__(self, settings: Settings, models: Models | None = None) -> None:
        self.settings, zone, folder = settings, settings.zone, settings.data_dir
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.database = database = Database(settings.database_url or folder / DATABASE)
        self.models = models = models or Models(model_store(folder), settings.tagger)
        self.directory = directory = DirectoryCache(database)
        self.analyst = analyst = Analyst(models)
        self.tallies = tallies = Tallies(database)

        self.profiles = profiles = Profiles(tallies, models)
        keywords, vectors = _keyword_index(settings), _vector_index(settings)
        self.indexer = indexer = Indexer(
            database,
            analyst,
            directory,
            keywords,
            vectors,
            profiles,
            shared=bool(settings.solr_url),
        )
        interpreter = Interpreter(models, indexer, zone)
        self.searcher = Searcher(database, models, directory, indexer, interpreter)
        self.answering = Answering(self.searcher, tallies, profiles)
        self.feedback = Feedback(database)

        self.editing = editing = PlaceEditing(database, directory)
        self.reviewing = reviewing = Reviewing(database, analyst, directory)
        self.drafting = Drafting(database, models, directory, indexer, reviewing, editing)
        self.refresher = Refresher(database, analyst)
        self.importer = Importer(database, analyst, zone)

        self.browsing = Browsing(database, directory, tallies, indexer, zone)
        self.summarising = Summarising(tallies, directory)
        self.subscriptions = Subscriptions(database, directory, zone)
        self.digests = Digests(database, self.subscriptions, self.summarising, zone)
        self.alerts = Alerts(database, directory)
        self.moderation = Moderation(database, directory, settings.owners)
        self.privacy = Privacy(database, directory, indexer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.indexer.close()
        self.database.close()


@contextmanager
def scratch_app(settings: Settings, models: Models) -> Iterator[App]:
    """Make an empty campus that shares no database or index with the real one, then delete it."""
    with tempfile.TemporaryDirectory(prefix="foodhunter-") as folder:
        apart = {"data_dir": Path(folder), "database_url": None, "solr_url": None}
        with App(settings.model_copy(update=apart), models) as app:
            yield app


def _keyword_index(settings: Settings) -> KeywordIndex:
    if settings.solr_url is None:
        return EmbeddedIndex(settings.data_dir / "indexes" / "keywords")
    from retrieval.keyword.solr import SolrIndex

    try:
        return SolrIndex(settings.solr_url)
    except ValueError as error:
        raise Refusal(f"FOODHUNTER_SOLR_URL is wrong: {error}") from None


def _vector_index(settings: Settings) -> VectorIndex:
    if settings.vectors == "solr" and settings.solr_url:
        from retrieval.vectors.solr import SolrVectors

        return SolrVectors(settings.solr_url)
    from retrieval.vectors.embedded import EmbeddedVectors

    return EmbeddedVectors(settings.data_dir / "indexes" / "vectors.npz")
