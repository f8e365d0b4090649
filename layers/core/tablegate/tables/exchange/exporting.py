"""A table or view as a CSV file: one snapshot, streamed through a temporary file into the file store."""

import csv
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from io import TextIOWrapper
from itertools import islice
from tempfile import TemporaryFile
from typing import Any

from tablegate.cells.base import CellType
from tablegate.cells.numeric import Currency, Number
from tablegate.deployment import Deployment
from tablegate.errors import Refusal
from tablegate.sql.relations import TIMES
from tablegate.sql.table import Output, TableSelect
from tablegate.sql.tree import Item, Name
from tablegate.sql.wire import wire_converter
from tablegate.stores.state import Delete, Key, Put
from tablegate.tables.exchange.formulas import guarded
from tablegate.tables.model.entries import new_id
from tablegate.tables.model.gate import Table, open_table
from tablegate.tables.rows.browsing import Selection
from tablegate.tables.rows.selecting import iso_moment, note_read
from tablegate.tables.storage import sources
from tablegate.tools.call import Call

# Half of a function's temporary storage.
MOST_EXPORT_BYTES = 256 * 2**20
KEPT_SECONDS = 15 * 60
# The file store can't be listed, so each export is noted here under its key there.
_EXPORTS = "exports"
_ALL_ROWS = 2**62
_CHUNK_ROWS = 200
_SECONDS_TO_STORE = 5
_LOOKS_GROUPED = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_NUMBER_TYPE = re.compile("Int|Float|Decimal")


def export_rows(call: Call, table: Table, selection: Selection) -> str:
    """Gives the file's key in the file store, where it stays for KEPT_SECONDS at least."""
    deployment = call.deployment
    call.note(table=table.id)
    query = selection.query([Item(Name((name,)), name) for name in TIMES] if selection.has_all_columns else ())
    call.note(columns=[field.name for field in query.fields_read])
    note_read(call, query)
    _discard_old(deployment)
    key = f"{_EXPORTS}/{table.id}/{new_id('export')}.csv"
    # Before any row is read, so that an erasure which starts later finds this export.
    deployment.state.commit(Put(Key(_EXPORTS, key), {"at": time.time()}))
    try:
        # The byte-order mark is what makes Excel read the file as UTF-8.
        with TemporaryFile() as file, TextIOWrapper(file, "utf-8-sig", newline="") as text:
            writer, count = csv.writer(text, quoting=csv.QUOTE_ALL), 0
            writer.writerow(guarded(_heading(table, output)) for output in query.outputs)
            for chunk in _chunks(call, query, sources.matching(table, query, archived=selection.archived)):
                writer.writerows(chunk)
                count += len(chunk)
                _require_within_limits(call, file.tell())
            text.flush()
            file.seek(0)
            deployment.files.put(key, file)
        _require_still_true(call, table, key)
    except BaseException:
        discard_export(deployment, key)
        raise
    call.note(rows=count)
    return key


def exports_of(deployment: Deployment, table_id: str) -> list[str]:
    return [item.key.name for item in deployment.state.query(_EXPORTS, f"{_EXPORTS}/{table_id}/")]


def discard_export(deployment: Deployment, key: str) -> None:
    deployment.files.discard(key)
    deployment.state.commit(Delete(Key(_EXPORTS, key)))
    # An export that was still running may have stored its file, and seen its note, between those two.
    deployment.files.discard(key)


def _discard_old(deployment: Deployment) -> None:
    old = (item for item in deployment.state.query(_EXPORTS) if item.data["at"] < time.time() - KEPT_SECONDS)
    # Each export adds one, so a few at a time keep up, and nobody waits for a backlog.
    for item in islice(old, 5):
        discard_export(deployment, item.key.name)


def _chunks(call: Call, query: TableSelect, source: str) -> Iterator[list[list[str]]]:
    engine = call.deployment.engine
    types = engine.read(query.sql(source, 0, 0)).types
    writers = [_writer(*pair) for pair in zip(query.outputs, types, strict=True)]
    # A row goes as one tuple, since the streamed format would repeat each column's whole expression in every row.
    sql = query.as_tuples().sql(source, _ALL_ROWS if query.limit is None else query.limit, query.offset)
    with closing(engine.stream(sql, call.seconds_left - _SECONDS_TO_STORE)) as rows:
        while chunk := list(islice(rows, _CHUNK_ROWS)):
            yield [
                ["" if value is None else write(value) for write, value in zip(writers, row, strict=True)]
                for row in chunk
            ]


def _heading(table: Table, output: Output) -> str:
    cell: CellType | None = output.cell
    return cell.column.name if cell and cell is table.schema.find(output.label) else output.label


def _writer(output: Output, engine_type: str) -> Callable[[Any], str]:
    """A number is never guarded: -5 is no formula, and must stay a number."""
    cell: CellType | None = output.cell
    if isinstance(cell, Number | Currency):
        return lambda value: _unmistakable(cell.to_text(cell.read(value)))
    if cell:
        return lambda value: "" if (read := cell.read(value)) is None else guarded(cell.to_text(read))
    if "DateTime" in engine_type:
        return iso_moment
    convert = wire_converter(engine_type) or (lambda value: value)
    if _NUMBER_TYPE.search(engine_type):
        return lambda value: "'-inf" if value == "-inf" else str(convert(value))
    if "Bool" in engine_type:
        return lambda value: "true" if value else "false"
    return lambda value: guarded(", ".join(value) if isinstance(value, list) else str(convert(value)))


def _unmistakable(number: str) -> str:
    """1.234 is a thousand and more in much of Europe, and an import would have to ask. 1.2340 is not."""
    return number + "0" if _LOOKS_GROUPED.fullmatch(number) else number


def _require_within_limits(call: Call, size: int) -> None:
    remedy = "Filter the table, such as by ranges of id, and export each part."
    if size > MOST_EXPORT_BYTES:
        raise Refusal("result_too_large", "The export would be over 256 MiB.", remedy)
    if call.seconds_left < _SECONDS_TO_STORE:
        raise Refusal("query_timeout", "The export couldn't be finished in time.", remedy)


def _require_still_true(call: Call, table: Table, key: str) -> None:
    """The rows are one snapshot whatever is written meanwhile, but the columns were read just before it."""
    if not call.state.get(Key(_EXPORTS, key)):
        raise Refusal("TABLE_BUSY", "Records were erased from the table during the export.", "Export it again.")
    if open_table(call, table.id).structure.version != table.structure.version:
        raise Refusal("TABLE_BUSY", "The table's columns were changed during the export.", "Export it again.")
