"""Tables that are filled out of sight, and shown to readers in one step."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from clickhouse_connect.driver import Client
from clickhouse_connect.driver.exceptions import Error as DriverError
from pydantic_core import from_json

from tablegate.config import OWN_DATABASE
from tablegate.sql.quoting import quote_name, quote_text

# No dataset's source can have a space in its name.
_PREFIX = "being loaded "
_ABANDONED_AFTER_SECONDS = 24 * 3600


def own(table: str) -> str:
    return f"{OWN_DATABASE}.{quote_name(table)}"


def select(client: Client, sql: str) -> list[list[str]]:
    """The rows of a query that gives only text."""
    rows: list[list[str]] = from_json(client.raw_query(sql, fmt="JSONCompact"))["data"]
    return rows


def columns_of(client: Client, database: str, table: str) -> dict[str, str]:
    """Names and types, and nothing when the table doesn't exist."""
    where = f"database = {quote_text(database)} AND table = {quote_text(table)}"
    rows = select(client, f"SELECT name, type FROM system.columns WHERE {where} ORDER BY position")
    return {row[0]: row[1] for row in rows}


def definition(columns: dict[str, str], order: str = "tuple()") -> str:
    listed = ", ".join(f"{quote_name(name)} {kind}" for name, kind in columns.items())
    durable = "fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1"
    return f"({listed}) ENGINE = MergeTree ORDER BY {order} SETTINGS {durable}"


@contextmanager
def staged(client: Client, target: str, shape: str) -> Iterator[str]:
    """An empty table that is to become `target`, named as SQL. Whatever has its name at the end is dropped.

    Earlier stages of the same target are dropped first. So what a killed load left goes, and of two loads at once the
    earlier fails, instead of the later exchanging away its rows.
    """
    siblings = f"{_PREFIX}{target} "
    name = siblings + secrets.token_hex(8)
    table = own(name)
    client.command(f"CREATE TABLE {table} {shape}")
    try:
        _drop(client, f"startsWith(name, {quote_text(siblings)}) AND name != {quote_text(name)}")
        yield table
    finally:
        # A failure here must not hide the outcome. The next load clears up.
        with suppress(DriverError):
            client.command(f"DROP TABLE IF EXISTS {table} SYNC")


def prepare(client: Client) -> None:
    """Make Tablegate's database, and drop what was abandoned in it."""
    client.command(f"CREATE DATABASE IF NOT EXISTS {OWN_DATABASE}")
    # Loads into the embedded engine take turns. On a server, someone else's load may be running.
    age = 0 if client.uri.startswith("chdb:") else _ABANDONED_AFTER_SECONDS
    _drop(client, f"startsWith(name, '{_PREFIX}') AND metadata_modification_time <= now() - {age}")


def _drop(client: Client, where: str) -> None:
    for (name,) in select(client, f"SELECT name FROM system.tables WHERE database = '{OWN_DATABASE}' AND {where}"):
        client.command(f"DROP TABLE IF EXISTS {own(name)} SYNC")


def append_rows(client: Client, table: str, stage: str) -> None:
    """In one step, beside whatever others insert. The stage's files are linked, not copied."""
    client.command(f"ALTER TABLE {own(table)} ATTACH PARTITION ALL FROM {stage}")
