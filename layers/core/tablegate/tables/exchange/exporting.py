"""A table or view as a file: one snapshot, streamed through a temporary file into the file store."""

import codecs
import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from io import StringIO
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any, Literal

from pydantic_core import to_json

from tablegate.cells.base import CellType
from tablegate.cells.links import Relation
from tablegate.cells.numeric import Currency, Number
from tablegate.errors import Refusal
from tablegate.sql.relations import TIMES
from tablegate.sql.table import Output, TableSelect
from tablegate.sql.tree import Item, Name
from tablegate.sql.wire import wire_converter
from tablegate.tables.exchange.formulas import guarded
from tablegate.tables.exchange.keeping import discard, facts_of, new_key
from tablegate.tables.model.gate import Table, open_table
from tablegate.tables.rows.browsing import Selection
from tablegate.tables.rows.links import label_links
from tablegate.tables.rows.selecting import iso_moment, note_read
from tablegate.tables.storage import sources
from tablegate.tools.call import Call

# Half of a function's temporary storage.
MOST_EXPORT_BYTES = 256 * 2**20
LABEL_SUFFIX = " label"
_IN_PARTS = "Filter the table, such as by ranges of id, and export each part."
_ALL_ROWS = 2**62
# Each chunk that has new links costs a look-up of their labels.
_CHUNK_ROWS, _LINKED_CHUNK_ROWS = 200, 5000
_MOST_KEPT_LABELS = 50_000
_SECONDS_TO_STORE = 5
_LOOKS_GROUPED = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
NUMBER_TYPE = re.compile("Int|Float|Decimal")


def export_rows(call: Call, table: Table, selection: Selection, form: Literal["csv", "xlsx"] = "csv") -> str:
    """Gives the file's key in the file store, where it stays for a quarter of an hour at least."""
    call.work_in_bulk()
    deployment, query = call.deployment, _query(selection)
    call.note(table=table.id, columns=[field.name for field in query.fields_read])
    note_read(call, query)
    key = new_key(deployment, "exports", table.id)
    try:
        with TemporaryFile() as file:
            source = sources.matching(table, query, archived=selection.archived)
            types = deployment.engine.read(query.sql(source, 0, 0)).types
            columns = list(_columns(table, query, types))
            if form == "csv":
                count = write_csv(file, columns, _chunks(call, query, source))
            else:
                from tablegate.tables.exchange.workbooks import require_room, write_workbook

                [[rows]] = call.read(f"SELECT count() FROM ({_limited(query, source)})")
                require_room(rows, len(columns))
                count = write_workbook(file, table.name, columns, _chunks(call, query, source))
            file.seek(0)
            deployment.files.put(key, file)
        _require_still_true(call, table, key)
    except BaseException:
        discard(deployment, key)
        raise
    call.note(rows=count)
    return key


def _query(selection: Selection) -> TableSelect:
    """With each row's id, without which one whose cells are all empty would be no row to any reader."""
    query = selection.query([Item(Name((name,)), name) for name in TIMES] if selection.has_all_columns else ())
    if query.grouped or selection.select.distinct or any(each.label.lower() == "id" for each in query.outputs):
        return query
    return selection.query([Item(Name(("id",)), "id")])


def _columns(table: Table, query: TableSelect, types: list[str]) -> Iterator[tuple[str, CellType | None, str]]:
    """The heading, cell type and engine's type of each column of the file. A link has two."""
    for output, engine_type in zip(query.outputs, types, strict=True):
        heading, is_link = _heading(table, output), isinstance(output.cell, Relation)
        is_calculated_list = not output.cell and engine_type.startswith("Array(")
        yield heading, None if is_link else output.cell, "String" if is_calculated_list else engine_type
        if is_link:
            yield heading + LABEL_SUFFIX, None, "String"


def _limited(query: TableSelect, source: str) -> str:
    return query.sql(source, _ALL_ROWS if query.limit is None else query.limit, query.offset)


def _chunks(call: Call, query: TableSelect, source: str) -> Iterator[list[list[Any]]]:
    links = {place: each.cell for place, each in enumerate(query.outputs) if isinstance(each.cell, Relation)}
    # A row goes as one tuple, since the streamed format would repeat each column's whole expression in every row.
    sql = _limited(query.as_tuples(), source)
    labels: dict[tuple[int, int | None], str | None] = {}
    with closing(call.deployment.engine.stream(sql, call.seconds_left - _SECONDS_TO_STORE)) as rows:
        while chunk := list(islice(rows, _LINKED_CHUNK_ROWS if links else _CHUNK_ROWS)):
            if call.seconds_left < _SECONDS_TO_STORE:
                raise Refusal("query_timeout", "The export couldn't be finished in time.", _IN_PARTS)
            labels = labels if len(labels) < _MOST_KEPT_LABELS else {}
            new = {(at, row[at]) for at in links for row in chunk}.difference(labels)
            read = {(at, target): links[at].read(target) for at, target in new if target is not None}
            label_links(call, read.values())
            labels |= {key: link["label"] for key, link in read.items()}
            for place in reversed(links):
                for row in chunk:
                    row.insert(place + 1, labels.get((place, row[place])))
            yield chunk


def write_csv(file: IO[bytes], columns: list[Any], chunks: Iterator[list[list[Any]]]) -> int:
    # The byte-order mark is what makes Excel read the file as UTF-8.
    file.write(codecs.BOM_UTF8 + _lines([[guarded(heading) for heading, _, _ in columns]]))
    writers, count = [_writer(*each[1:]) for each in columns], 0
    for chunk in chunks:
        file.write(_lines(zip(*map(_written, writers, zip(*chunk, strict=True)), strict=True)))
        count += len(chunk)
        if file.tell() > MOST_EXPORT_BYTES:
            raise Refusal("result_too_large", "The export would be over 256 MiB.", _IN_PARTS)
    return count


def _lines(rows: Iterable[Iterable[str]]) -> bytes:
    csv.writer(text := StringIO(newline=""), quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode()


def _written(write: Callable[[Any], str], values: Sequence[Any]) -> Iterable[str]:
    """Most columns repeat their values, and each is written once."""
    keys = values if {list, dict}.isdisjoint(map(type, values)) else list(map(to_json, values))
    texts = {key: "" if value is None else write(value) for key, value in dict(zip(keys, values, strict=True)).items()}
    return map(texts.__getitem__, keys)


def _heading(table: Table, output: Output) -> str:
    cell: CellType | None = output.cell
    return cell.column.name if cell and cell is table.schema.find(output.label) else output.label


def _writer(cell: CellType | None, engine_type: str) -> Callable[[Any], str]:
    """A number is never guarded: -5 is no formula, and must stay a number."""
    if isinstance(cell, Number | Currency):
        return lambda value: unmistakable(cell.to_text(cell.read(value)))
    if cell:
        return lambda value: "" if (read := cell.read(value)) is None else guarded(cell.to_text(read))
    if "DateTime" in engine_type:
        return iso_moment
    convert = wire_converter(engine_type) or (lambda value: value)
    if NUMBER_TYPE.search(engine_type):
        return lambda value: "'-inf" if value == "-inf" else str(convert(value))
    if "Bool" in engine_type:
        return lambda value: "true" if value else "false"
    return lambda value: guarded(calculated_text(convert(value)))


def calculated_text(value: Any) -> str:
    """For what is no cell's own value, and so has no type to write it."""
    return ", ".join(str(each) for each in value if each is not None) if isinstance(value, list) else str(value)


def unmistakable(number: str) -> str:
    """1.234 is a thousand and more in much of Europe, and an import would have to ask. 1.2340 is not."""
    return number + "0" if _LOOKS_GROUPED.fullmatch(number) else number


def _require_still_true(call: Call, table: Table, key: str) -> None:
    """The rows are one snapshot whatever is written meanwhile, but the columns were read just before it."""
    if not facts_of(call.deployment, key):
        raise Refusal("TABLE_BUSY", "Records were erased from the table during the export.", "Export it again.")
    if open_table(call, table.id).structure.version != table.structure.version:
        raise Refusal("TABLE_BUSY", "The table's columns were changed during the export.", "Export it again.")
