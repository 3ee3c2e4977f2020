"""Opens SQLite or PostgreSQL, brings it up to date, and hands out transactions."""

import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.orm import Session

from storage import changes

MIGRATIONS = Path(__file__).with_name("migrations")
BATCH = 500
WAIT_FOR_READERS_MS = 500
WAIT_FOR_WRITER_SECONDS = 120  # another process may be committing a large import
_MIGRATION_LOCK, _TURN_LOCK, _INDEXING_LOCK = 0x466F6F64, 0x466F6F65, 0x466F6F66


class NewerDatabase(Exception):
    """A later release wrote this database."""


class Database:
    def __init__(self, address: str | Path) -> None:
        """Take an SQLAlchemy URL, or the path of an SQLite file."""
        self.engine = _engine(address)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        # SQLite's own wait for the write lock sleeps and polls; a mutex hands over at once.
        self._writer: AbstractContextManager[object] = (
            threading.Lock() if self.is_sqlite else nullcontext()
        )
        self._migrate()

    def read(self) -> Session:
        return Session(self.engine)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Commit on leaving. Loaded rows stay readable afterwards."""
        with self.connect() as connection, Session(connection, expire_on_commit=False) as session:
            yield session
            session.flush()

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Like `write`, for statements that need no ORM objects."""
        with self._writer, self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Read as of one instant, without holding writers up."""
        with self.engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def sole_turn(self) -> Iterator[bool]:
        """Yield True in only one of the workers that share a database, for as long as it stays."""
        if self.is_sqlite:
            yield True
            return
        with self.engine.begin() as connection:
            yield bool(connection.scalar(text(f"SELECT pg_try_advisory_xact_lock({_TURN_LOCK})")))

    @contextmanager
    def indexing_turn(self) -> Iterator[None]:
        """Wait until no other process is in its turn. One that dies gives its turn up."""
        if self.is_sqlite:
            from filelock import FileLock

            with FileLock(f"{self.engine.url.database}.lock"):
                yield
            return
        with self.engine.begin() as connection:
            connection.execute(text(f"SELECT pg_advisory_xact_lock({_INDEXING_LOCK})"))
            yield

    def position(self) -> changes.Position:
        with self.engine.connect() as connection:
            return changes.position(connection)

    def scrub(self) -> bool:
        """Drop what deleted rows have left in the files. False if a long reader is in the way."""
        autocommit = self.engine.execution_options(isolation_level="AUTOCOMMIT")
        with self._writer, autocommit.connect() as connection:
            run = connection.exec_driver_sql
            if not self.is_sqlite:
                run("VACUUM")
                return True

            def empty_the_log() -> bool:
                run(f"PRAGMA busy_timeout={WAIT_FOR_READERS_MS}")  # writers wait behind this
                blocked = run("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
                run(f"PRAGMA busy_timeout={1000 * WAIT_FOR_WRITER_SECONDS}")
                return not blocked

            if not empty_the_log():  # VACUUM would only add a copy of the database to it
                return False
            run("VACUUM")
            return empty_the_log()

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self) -> None:
        known = sorted(file.name[:4] for file in MIGRATIONS.glob("versions/[0-9]*.py"))
        with self.engine.connect() as connection:
            current = inspect(connection).has_table("alembic_version") and connection.scalar(
                text("SELECT version_num FROM alembic_version")
            )
        if current == known[-1]:
            return  # the usual case, which need not pay for importing Alembic
        if current and current not in known:
            raise NewerDatabase("This database is from a newer Food Hunter. Upgrade to open it.")

        from alembic import command
        from alembic.config import Config

        with self.connect() as connection:
            if not self.is_sqlite:
                connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")


def batches(ids: Collection[int]) -> Iterator[list[int]]:
    """Databases limit how many parameters a statement has."""
    ordered = sorted(ids)
    return (ordered[at : at + BATCH] for at in range(0, len(ordered), BATCH))


def _engine(address: str | Path) -> Engine:
    url = (
        URL.create("sqlite", database=str(address))
        if isinstance(address, Path)
        else make_url(address)
    )
    # Parameters hold people's text, which must not reach a log by way of an exception.
    options = {"hide_parameters": True, "pool_size": 8, "max_overflow": 24}
    options["pool_use_lifo"] = True  # the connection used last has the warm cache
    if url.get_backend_name() != "sqlite":
        url = url.set(drivername="postgresql+psycopg")
        return create_engine(
            url, pool_pre_ping=True, connect_args={"connect_timeout": 10}, **options
        )
    engine = create_engine(url, connect_args={"timeout": WAIT_FOR_WRITER_SECONDS}, **options)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine
