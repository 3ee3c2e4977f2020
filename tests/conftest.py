import asyncio
import os
import shutil
from contextlib import asynccontextmanager
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from bot import sample
from bot.app import App
from bot.delivery import running
from bot.services import exporting
from bot.services.models import Models, model_store
from bot.settings import Settings
from storage.files.tables import Row
from tests.telegram_double import TOKEN, Telegram

pytest_plugins = ["tests.services"]

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")

OWNER = 42
ZONE = ZoneInfo("Asia/Singapore")
NOWHERE = "http://127.0.0.1:9"

for name in [name for name in os.environ if name.startswith("FOODHUNTER_")]:
    del os.environ[name]
os.environ["PTB_TIMEDELTA"] = "1"


def settings_for(folder, **given):
    defaults = {
        "token": TOKEN,
        "api_url": NOWHERE,
        "owners": [OWNER],
        "send_rate": 0,
        "timezone": ZONE,
    }
    return Settings(_env_file=None, data_dir=folder, **defaults | given)


def exported(app, phrase=""):
    rows = exporting.published(app.database, app.directory, ZONE)
    return [row for row in rows if phrase in row["text"]]


def add_reviews(app, *reviews):
    """Import dicts of cells."""
    return app.importer.reviews([[Row(f"row {n}", cells) for n, cells in enumerate(reviews, 1)]])


@asynccontextmanager
async def running_bot(app, telegram):
    telegram.polled.clear()
    bot = running.telegram_bot(app.settings.model_copy(update={"api_url": telegram.url}))
    task = asyncio.create_task(running.run(app, bot))
    started = asyncio.create_task(telegram.polled.wait())
    await asyncio.wait([task, started], return_when=asyncio.FIRST_COMPLETED)
    try:
        yield bot
    finally:
        started.cancel()
        task.cancel()
        await task


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    return Models(model_store(tmp_path_factory.mktemp("shipped")))


@pytest.fixture(scope="session")
def sample_folder(tmp_path_factory, models):
    folder = tmp_path_factory.mktemp("sample")
    with App(settings_for(folder), models) as app:
        sample.fill(app)
        app.indexer.current()
    return folder


@pytest.fixture
def empty_app(tmp_path, models):
    with App(settings_for(tmp_path / "empty"), models) as app:
        yield app


@pytest.fixture
def app(tmp_path, sample_folder, models):
    """The sample campus, for this test alone."""
    with App(settings_for(shutil.copytree(sample_folder, tmp_path / "data")), models) as app:
        yield app


@pytest.fixture
async def telegram():
    async with Telegram() as server:
        yield server
    assert not server.mistakes


@pytest.fixture
async def bot(app, telegram):
    async with running_bot(app, telegram) as bot:
        yield bot


@pytest.fixture
def student(bot, telegram):
    return telegram.person()


@pytest.fixture
def friend(bot, telegram):
    return telegram.person()


@pytest.fixture
def owner(bot, telegram):
    return telegram.person(OWNER)
