"""The ClickHouse users that a stack's functions connect as, and the least that each must be granted."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from tablegate.config import Config, Dataset
from tablegate.errors import Refusal, invalid
from tablegate.sql.quoting import quote_name
from tablegate.sql.row_filter import guard_row_filter
from tablegate.sql.statement import dataset_source
from tablegate.tables.upkeep.installing import ROWS
from tablegate_functions.environment import read_secret, url_as_user

# Cells reach the engine through the format() table function, which ClickHouse counts as a temporary table.
_SEND_CELLS = "CREATE TEMPORARY TABLE ON *.*"


@dataclass(frozen=True)
class User:
    name: str
    grants: list[str]
    password: str = field(repr=False)
    url: str = field(repr=False)

    def statements(self) -> list[str]:
        """Safe to run again. They hold the password's hash, never the password."""
        name, digest = quote_name(self.name), hashlib.sha256(self.password.encode()).hexdigest()
        identified = f"IDENTIFIED WITH sha256_hash BY '{digest}'"
        return [
            f"CREATE USER IF NOT EXISTS {name} {identified}",
            # Not CREATE OR REPLACE, which would detach the user from any row policy or quota that names it.
            f"ALTER USER {name} {identified}",
            f"GRANT {', '.join(self.grants) or 'USAGE ON *.*'} TO {name} WITH REPLACE OPTION",
        ]


class Users(NamedTuple):
    # Runs callers' SQL on datasets, so it must not see the tables' rows, whatever might get past the guard.
    dataset_reader: User
    table_reader: User
    table_writer: User
    # Runs run_query, and can change nothing.
    query_reader: User


def stack_users(outputs: Mapping[str, str], config: Config) -> Users:
    def user(secret: str, grants: list[str]) -> User:
        if secret not in outputs:
            raise invalid(
                "stack", f"The stack has no {secret}: it is from an earlier version.", "Deploy it again first."
            )
        stored = read_secret(outputs[secret])
        return User(stored["username"], grants, stored["password"], url_as_user(outputs["ClickHouseUrl"], stored))

    def declared(datasets: Iterable[Dataset]) -> list[str]:
        return [f"SELECT({column_list(each)}) ON {source_of(each)}" for each in datasets]

    return Users(
        user("DatasetReaderSecret", declared(config.datasets.values())),
        user("TableReaderSecret", [f"SELECT ON {ROWS}", _SEND_CELLS]),
        user("TableWriterSecret", [f"SELECT ON {ROWS}", f"INSERT ON {ROWS}", _SEND_CELLS]),
        user("QueryReaderSecret", [*declared(joinable(config).values()), f"SELECT ON {ROWS}"]),
    )


def joinable(config: Config) -> dict[str, Dataset]:
    return {view: dataset for view, dataset in config.datasets.items() if dataset.is_joinable}


def source_of(dataset: Dataset) -> str:
    return ".".join(map(quote_name, dataset.location))


def column_list(dataset: Dataset) -> str:
    """Those that are declared, and those that its row filter reads."""
    columns = list(dataset.columns)
    # With a faulty filter it is unavailable to members, and admins need nothing more.
    with suppress(Refusal):
        if dataset.row_filter is not None:
            columns += guard_row_filter(dataset.row_filter, dataset_source("", dataset)).columns
    return ", ".join(map(quote_name, dict.fromkeys(columns)))
