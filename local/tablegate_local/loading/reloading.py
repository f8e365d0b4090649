"""Loading a file into a declared dataset. Readers see the table as it was, and then as it is."""

from pathlib import Path
from typing import Literal

from clickhouse_connect.driver import Client

from tablegate.config import OWN_DATABASE, Config
from tablegate.deployment import Deployment
from tablegate.errors import Refusal, did_you_mean, invalid, shown
from tablegate.reading.files import Progress, Request, TableFile
from tablegate.reading.hints import Hints, bad_file
from tablegate.reading.numbers import CURRENCY_SIGNS
from tablegate.sql.quoting import quote_name, quote_text
from tablegate.stores.engine_errors import EngineError
from tablegate_local.loading.column_types import column_type
from tablegate_local.loading.filling import Rows, Wanted, fill, open_file, read_rows, require_room_to_load
from tablegate_local.loading.provenance import (
    Identity,
    Origin,
    comment_of,
    has_grown,
    may_have_landed,
    note_adding,
    note_load,
    units_in,
)
from tablegate_local.loading.staging import (
    append_rows,
    columns_of,
    definition,
    own,
    prepare,
    select,
    staged,
)

# Other engines merge or drop rows, or keep them elsewhere.
_PLAIN_ENGINES = ("MergeTree", "ReplicatedMergeTree", "SharedMergeTree")


def load_file(
    deployment: Deployment,
    name: str,
    path: Path,
    how: Literal["add", "again", "replace"],
    types: dict[str, str],
    hints: Hints,
    progress: Progress,
) -> Rows:
    table, declared = _declared(deployment.config, name)
    require_room_to_load(deployment)
    replace, texts = how == "replace", [column for column in declared if "String" in declared[column]]
    request, identity = Request(hints, declared, texts, progress=progress), Identity.of(path)
    try:
        with deployment.engine.operator() as client, open_file(path, request) as file:
            existing = columns_of(client, OWN_DATABASE, table)
            if existing:
                _require_loadable(client, table, declared, existing, replace)
            sheet, comment = next(iter(file.source.sheets), ""), comment_of(client, table)
            if how == "add":
                _require_new(name, comment, identity.mark(sheet))
            # A replacement takes its types from the configuration, which is how a column is widened.
            columns = existing | declared if replace or not existing else existing
            wanted = _matched(file, columns, declared, types)
            rows = read_rows(file, wanted, hints, progress)
            rows.notes[:0] = _left_out(file, wanted, columns)
            if not replace:
                _require_same_currencies(units_in(comment), rows, wanted)
            if how == "add":
                _require_not_grown(name, path, comment)
            prepare(client)
            with staged(client, table, f"AS {own(table)}" if existing else definition(columns)) as stage:
                for column, kind in columns.items():
                    if existing and existing.get(column) != kind:
                        change = "MODIFY" if column in existing else "ADD"
                        checked = column_type(kind, column).text
                        client.command(f"ALTER TABLE {stage} {change} COLUMN {quote_name(column)} {checked}")
                fill(deployment, client, stage, rows, progress)
                origin = Origin.of(identity, sheet, rows.count, hints)
                if existing and not replace:
                    note_adding(client, table, origin)
                    append_rows(client, table, stage)
                    note_load(client, own(table), comment_of(client, table), origin, rows.units, is_alone=False)
                else:
                    note_load(client, stage, comment, origin, rows.units, is_alone=True)
                    swap = "EXCHANGE TABLES {} AND {}" if existing else "RENAME TABLE {} TO {}"
                    client.command(swap.format(stage, own(table)))
    except EngineError as error:
        if error.source_is_missing:
            message = f"Another load of {name} began meanwhile, so this one loaded nothing."
            raise Refusal("unavailable", message, "Run it again when the other has ended.") from None
        raise
    return rows


def _require_new(name: str, comment: list[str], mark: str) -> None:
    if mark in comment:
        remedy = "To add its rows once more, use --again. To keep only them, use --replace."
        raise bad_file(f"This file has been loaded into {name} already, so nothing was added.", remedy)
    if may_have_landed(comment, mark):
        message = f"A load of this file was cut short, but {name} has grown by its rows or more, so nothing was added."
        raise bad_file(message, "If another program added those rows, use --again.")


def _require_not_grown(name: str, path: Path, comment: list[str]) -> None:
    if has_grown(path, comment):
        message = f"This file begins with a file that has been loaded into {name} already, so nothing was added."
        remedy = "Load only its new lines, or keep only its rows with --replace. To add them all, use --again."
        raise bad_file(message, remedy)


def _require_same_currencies(units: dict[str, str], rows: Rows, wanted: dict[str, Wanted]) -> None:
    for column, unit in rows.units.items():
        old = units.get(column, unit)
        if not (wanted[column].is_insisted or any(old in signs and unit in signs for signs in CURRENCY_SIGNS.values())):
            message = f"Column {shown(column)} is in {unit}, and the dataset's rows are in {old}."
            insisting = f"--type '{column}={rows.types[column]}'"
            raise bad_file(message, f"Convert the amounts. If another column tells them apart, say {insisting}.")


def _declared(config: Config, name: str) -> tuple[str, dict[str, str]]:
    """The dataset's table, and the columns that any dataset declares of it."""
    if name not in config.datasets:
        message = f"There is no dataset named {shown(name)}.{did_you_mean(name, config.datasets)}"
        raise invalid("name", message, "Declare one from this file with `tablegate dataset add`.")
    dataset = config.datasets[name]
    database, table = dataset.location
    if database != OWN_DATABASE:
        message = f"{name} reads {dataset.source}, and Tablegate writes only in the ClickHouse database {OWN_DATABASE}."
        raise invalid("name", message, "Load that table with your own tools, or add the file as a new dataset.")
    columns = dict(dataset.columns)
    for other in config.datasets.values():
        if other.location == dataset.location:
            columns |= other.columns | dataset.columns
    return table, columns


def _require_loadable(
    client: Client, table: str, declared: dict[str, str], existing: dict[str, str], replace: bool
) -> None:
    where = f"database = '{OWN_DATABASE}' AND name = {quote_text(table)}"
    [[engine]] = select(client, f"SELECT engine FROM system.tables WHERE {where}")
    if engine not in _PLAIN_ENGINES:
        message = f"{OWN_DATABASE}.{table} is a {engine}, and files are loaded only into a plain MergeTree."
        raise invalid("name", message, "Add the file as a new dataset.")
    if not replace and (absent := [column for column in declared if column not in existing]):
        message = f"The configuration declares {', '.join(absent)}, which {OWN_DATABASE}.{table} lacks."
        raise invalid("name", message, "Load the whole dataset again with --replace.")


def _matched(
    file: TableFile, columns: dict[str, str], declared: dict[str, str], types: dict[str, str]
) -> dict[str, Wanted]:
    keys = {column: key for column in columns if (key := file.find(column))}
    unused = [key for key in file.names if key not in keys.values()]
    for column in declared:
        may_be_absent = not file.source.names and keys and "Nullable(" in columns[column]
        if column not in keys and (not may_be_absent or did_you_mean(column, unused)):
            message = f"The file has no column {shown(column)}.{did_you_mean(column, unused)}"
            raise bad_file(message, f"It has {', '.join(file.names)}; the dataset needs {', '.join(declared)}.")
    for column, kind in types.items():
        if columns.get(column, "").replace(" ", "") != kind.replace(" ", ""):
            remedy = "To change a type, edit it in the configuration and load with --replace."
            raise invalid("type", f"The dataset has no column {shown(column)} of type {shown(kind)}.", remedy)
    return {column: Wanted(key, column_type(columns[column], column), column in types) for column, key in keys.items()}


def _left_out(file: TableFile, wanted: dict[str, Wanted], columns: dict[str, str]) -> list[str]:
    used = {each.key for each in wanted.values()}
    lists = {
        "Not loaded, because the dataset has no such column": [key for key in file.names if key not in used],
        "Left at their defaults, because the file has no such column": [each for each in columns if each not in wanted],
    }
    return [f"{reason}: {', '.join(names)}." for reason, names in lists.items() if names]
