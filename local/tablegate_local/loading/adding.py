"""Declaring a dataset, from a file or from a table that exists."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tablegate.config import OWN_DATABASE, SOURCE_NAME, VIEW_NAME, Dataset
from tablegate.errors import did_you_mean, invalid, shown
from tablegate.reading.files import Progress, Request
from tablegate.reading.hints import Hints
from tablegate_local.loading.column_types import column_type
from tablegate_local.loading.config_file import Edit, adding, edited, editing
from tablegate_local.loading.filling import Rows, Wanted, fill, open_file, read_rows, require_room_to_load
from tablegate_local.loading.provenance import Identity, Origin, note_load
from tablegate_local.loading.staging import columns_of, definition, own, prepare, staged
from tablegate_local.target import Target

_ANY_COLUMN = {"any": "String"}


@dataclass(frozen=True)
class Declaration:
    name: str
    # None exposes every column. Nothing is exposed by default, so an empty list is refused.
    columns: list[str] | None
    # The dataset's other keys, such as its description.
    settings: dict[str, Any]

    def entry(self, source: str, columns: dict[str, str]) -> dict[str, Any]:
        # A quota limits what leaves only while no function can pack rows into one value.
        sql = {} if "daily_rows" in self.settings else {"sql": "full"}
        return {"source": source, **sql, **self.settings, "columns": columns}

    def edit(self, source: str, columns: dict[str, str]) -> Edit:
        return adding("datasets", {self.name: self.entry(source, columns)})

    def check(self, target: Target, source: str) -> None:
        """Refuse a bad name or setting before any slow work."""
        if self.name in target.deployment.config.datasets:
            remedy = f"Choose another name, or load the file into it with `tablegate dataset load {self.name} FILE`."
            raise invalid("name", f"There is already a dataset named {self.name}.", remedy)
        if not re.fullmatch(VIEW_NAME, self.name):
            remedy = "Use up to 57 letters, digits and underscores, with no digit first."
            raise invalid("name", f"{shown(self.name)} can't be a dataset's name.", remedy)
        if not re.fullmatch(SOURCE_NAME, source):
            raise invalid("source", f"{shown(source)} is not a table's name.", "Write it as DATABASE.TABLE.")
        edited(target.config_path, self.edit(source, _ANY_COLUMN))

    def exposed(self, available: Collection[str], find: Callable[[str], str | None]) -> list[str]:
        if self.columns is None:
            return list(available)
        if not self.columns:
            message = f"Say which columns assistants may read, of: {', '.join(available)}."
            raise invalid("columns", message, "Add --columns a,b or --all-columns.")
        return [_found("--columns", name, available, find) for name in self.columns]


def _found(option: str, name: str, available: Collection[str], find: Callable[[str], str | None]) -> str:
    if found := find(name):
        return found
    message = f"{option} names {shown(name)}, and there is no such column.{did_you_mean(name, available)}"
    raise invalid("columns", message, f"Choose from: {', '.join(available)}.")


def add_from_source(target: Target, declaration: Declaration, source: str) -> dict[str, str]:
    """The exposed columns and their types."""
    declaration.check(target, source)
    database, table = Dataset(source=source, columns=_ANY_COLUMN).location
    with target.deployment.engine.operator() as client:
        available = columns_of(client, database, table)
    if not available:
        remedy = "Check the name. For a table on a server, set TABLEGATE_CLICKHOUSE_URL."
        raise invalid("source", f"ClickHouse has no table or view {database}.{table}.", remedy)
    exposed = declaration.exposed(available, lambda name: name if name in available else None)
    columns = {name: available[name] for name in exposed}
    with editing(target.config_path, declaration.edit(source, columns)) as save:
        target.deployment.config = save()
    return columns


def add_from_file(
    target: Target, declaration: Declaration, path: Path, types: dict[str, str], hints: Hints, progress: Progress
) -> Rows:
    """Only the exposed columns are loaded."""
    name = declaration.name
    declaration.check(target, name)
    for view, dataset in target.deployment.config.datasets.items():
        if dataset.location == (OWN_DATABASE, name):
            raise invalid(
                "name", f"The table {name} is the backing table of the dataset {view}.", "Choose another name."
            )
    require_room_to_load(target.deployment)
    identity = Identity.of(path)
    request = Request(hints, verbatim=[each for each in types if "String" in types[each]], progress=progress)
    with target.deployment.engine.operator() as client, open_file(path, request) as file:
        if columns_of(client, OWN_DATABASE, name):
            remedy = f"Choose another name, or declare that table with --source {OWN_DATABASE}.{name} and no file."
            raise invalid("name", f"ClickHouse already has a table {OWN_DATABASE}.{name}.", remedy)
        wanted = {key: Wanted(key, None) for key in declaration.exposed(file.names, file.find)}
        for column, kind in types.items():
            key = _found("--type", column, wanted, lambda each: key if (key := file.find(each)) in wanted else None)
            wanted[key] = Wanted(key, column_type(kind, key), is_insisted=True)
        rows = read_rows(file, wanted, hints, progress)
        prepare(client)
        origin = Origin.of(identity, next(iter(file.source.sheets), ""), rows.count, hints)
        with staged(client, name, definition(rows.types)) as stage:
            note_load(client, stage, [], origin, rows.units, is_alone=True)
            fill(target.deployment, client, stage, rows, progress)
            with editing(target.config_path, declaration.edit(name, rows.types)) as save:
                client.command(f"RENAME TABLE {stage} TO {own(name)}")
                try:
                    target.deployment.config = save()
                except OSError:
                    client.command(f"DROP TABLE {own(name)} SYNC")
                    raise
    return rows
