"""Declaring every table of a ClickHouse database as a dataset."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

from tablegate.config import OWN_DATABASE, SOURCE_NAME, VIEW_NAME
from tablegate.errors import invalid, shown
from tablegate.sql.quoting import quote_text
from tablegate_local.loading.adding import Declaration
from tablegate_local.loading.config_file import Entries, adding, editing
from tablegate_local.loading.staging import select
from tablegate_local.target import Target

# Reading one of these takes messages from a queue, or finds nothing.
_NOT_READABLE = {"Kafka", "RabbitMQ", "NATS", "FileLog", "S3Queue", "AzureQueue", "Null", "Set"}
_NOT_DATA = (OWN_DATABASE, "system", "information_schema")


class Declared(NamedTuple):
    entries: Entries
    # Why each other table was left out.
    skipped: dict[str, str]


def add_database(target: Target, database: str, settings: dict[str, Any]) -> Declared:
    """Safe to run again: it adds the tables that are new."""
    if database.lower() in _NOT_DATA:
        message = f"The ClickHouse database {shown(database)} holds Tablegate's or ClickHouse's own records."
        raise invalid("database", message, "Declare a table of it with --source, if you mean to.")
    where = f"WHERE database = {quote_text(database)}"
    with target.deployment.engine.operator() as client:
        tables = select(client, f"SELECT name, engine, comment FROM system.tables {where} ORDER BY name")
        listed = f"SELECT table, name, type, comment FROM system.columns {where} AND default_kind != 'EPHEMERAL'"
        columns = defaultdict(list)
        for table, *column in select(client, f"{listed} ORDER BY table, position"):
            columns[table].append(column)
    if not tables:
        remedy = "Check the name. For a database on a server, set TABLEGATE_CLICKHOUSE_URL."
        raise invalid("database", f"ClickHouse has no database {shown(database)} with tables in it.", remedy)
    datasets = target.deployment.config.datasets
    known, declared = {each.location: name for name, each in datasets.items()}, Declared({}, {})
    for table, engine, comment in tables:
        source = f"{database}.{table}"
        names = (_as_name(each) for each in (table, f"{database}_{table}"))
        name = next(
            (each for each in names if re.fullmatch(VIEW_NAME, each) and each not in {*datasets, *declared.entries}),
            None,
        )
        if (database, table) in known:
            declared.skipped[table] = f"it is already the dataset {known[database, table]}"
        elif engine in _NOT_READABLE or table.startswith(".inner") or not columns[table]:
            declared.skipped[table] = "it is not for reading directly"
        elif name is None or not re.fullmatch(SOURCE_NAME, source):
            declared.skipped[table] = "its name can't be a dataset's, or is taken"
        else:
            notes = {column: note for column, _, note in columns[table] if note}
            facts = {key: value for key, value in (("description", comment), ("notes", notes)) if value}
            # With no tool of its own, only run_query can read it.
            keys = {"tool": False, **({"joinable": True} if "daily_rows" in settings else {}), **facts, **settings}
            types = {column: kind for column, kind, _ in columns[table]}
            declared.entries[name] = Declaration(name, None, keys).entry(source, types)
    if declared.entries:
        with editing(target.config_path, adding("datasets", declared.entries)) as save:
            target.deployment.config = save()
    return declared


def _as_name(text: str) -> str:
    return re.sub(r"^(?=[0-9])|[^A-Za-z0-9_]", "_", text)
