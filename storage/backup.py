"""Copies a whole database, from one instant, between any two back ends."""

from sqlalchemy import Connection, delete, func, insert, select, text

from storage import changes
from storage.database import Database
from storage.schema import Base, Change, Place

# The change log is only for indexes, and those start afresh after a copy.
_TABLES = [table for table in Base.metadata.sorted_tables if table.name != Change.__tablename__]


def copy_database(source: Database, target: Database) -> None:
    """Replace all that `target` holds, in one transaction. `source` may be in use."""
    with source.snapshot() as reading, target.write() as session:
        writing = session.connection()
        for table in reversed(_TABLES):
            writing.execute(delete(table))
        for table in _TABLES:
            query = select(table).execution_options(yield_per=2000)
            if table.name == Place.__tablename__:
                query = query.order_by(Place.canteen_id.is_not(None))  # canteens before stalls
            for rows in reading.execute(query).mappings().partitions():
                writing.execute(insert(table), [dict(row) for row in rows])
            if table.autoincrement_column is not None:
                last = writing.scalar(select(func.max(table.autoincrement_column))) or 0
                _skip_ids(writing, table.name, max(last, _last_id(reading, table.name)))
        changes.start_epoch(session)


def _last_id(connection: Connection, table: str) -> int:
    """Return the last id given out, which may belong to a row since deleted."""
    if connection.dialect.name == "sqlite":
        query = "SELECT seq FROM sqlite_sequence WHERE name = :table"
    else:
        query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, 'id'))"
    return int(connection.scalar(text(query), {"table": table}) or 0)


def _skip_ids(connection: Connection, table: str, last: int) -> None:
    values = {"table": table, "last": max(last, _last_id(connection, table), 1)}
    if connection.dialect.name == "sqlite":
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), values)
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), values)
    else:
        connection.execute(
            text("SELECT setval(pg_get_serial_sequence(:table, 'id'), :last)"), values
        )
