"""Which of a table's columns each of a file's goes to, and its rows as records for them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from tablegate.cells.base import BadCell, CellType
from tablegate.cells.column import key_of
from tablegate.cells.links import LABEL_CHARACTERS, RECORD_ID, Label, Relation
from tablegate.errors import did_you_mean, shown
from tablegate.reading.columns import Column
from tablegate.reading.evidence import Judge
from tablegate.reading.hints import Hints, bad_file
from tablegate.sql.fields import fold
from tablegate.tables.exchange.converting import Converted, convert
from tablegate.tables.exchange.exporting import LABEL_SUFFIX
from tablegate.tables.exchange.sheet import FAULT_COLUMN, Sheet
from tablegate.tables.model.gate import Table
from tablegate.tables.model.schema import BUILT_IN_FIELDS

ID = "id"
BUILT_IN = [each.name for each in BUILT_IN_FIELDS]
Mode = Literal["add", "update", "fill", "skip"]


@dataclass(frozen=True)
class Choices:
    """What a person has chosen in the preview. A file's column goes by its name."""

    hints: Hints = field(default_factory=Hints)
    # The name of the table's column, or "" to leave it out. One that isn't here goes to its namesake.
    targets: Mapping[str, str] = field(default_factory=dict)
    spellings: Mapping[str, str] = field(default_factory=dict)
    mode: Mode = "add"
    # For the other modes: ID, or the name of a table's column.
    key: str = ""
    adds_options: bool = False


@dataclass
class Mapped:
    """A column of the file."""

    column: Column
    name: str
    cell: CellType | None
    # Where it goes to no cell: why, or what it is used for.
    use: str = ""
    converted: Converted | None = None


class Records:
    def __init__(self, table: Table, sheet: Sheet, choices: Choices) -> None:
        self._table, self._sheet, self._choices = table, sheet, choices
        self.columns = [self._mapped(each) for each in sheet.columns]
        self.written = [each for each in self.columns if each.cell]
        names = [each.cell.column.name for each in self.columns if each.cell]
        self._repeated = [each for place, each in enumerate(names) if each in names[:place]]
        judge = Judge(sheet.content, sheet.hints, sheet.source.separator)
        for each in self.written:
            assert each.cell
            each.converted = convert(
                each.column, each.cell, judge, choices.spellings.get(each.column.name), sheet.plain
            )
        own = next((each for each in self.columns if not each.cell and key_of(each.name) == ID), None)
        # The file's own ids, as they are written.
        self.ids = [each and each.strip() for each in sheet.texts(own.column)] if own else None
        for each in self.written:
            if isinstance(each.cell, Relation) and each.converted:
                self._link(each.cell, each.name, each.converted.values)

    def require_settled(self) -> None:
        for name in self._repeated:
            raise bad_file(f"Two of the file's columns go to {shown(name)}.", "Leave one of them out.")
        if not self.written:
            raise bad_file("None of the file's columns goes to one of the table's.", "Choose where they go.")
        for each in self.written:
            if each.converted and (question := each.converted.question):
                raise bad_file(question.message, "Choose how that column is read.")

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """An empty cell empties one that it updates. Anywhere else it is left out."""
        columns = {
            each.cell.column.name: each.converted.values for each in self.written if each.cell and each.converted
        }
        # A line of JSON has only the keys that it is about.
        empties = self._choices.mode == "update" and bool(self._sheet.source.names)
        is_mended = self._sheet.columns[0].name == FAULT_COLUMN
        for row in zip(*columns.values(), strict=True):
            if is_mended and not any(row):
                yield {next(iter(columns)): BadCell("INVALID_VALUE", "The row has no cells but its old reason.")}
            else:
                yield {name: value for name, value in zip(columns, row, strict=True) if empties or value is not None}

    def unknown_options(self) -> dict[str, list[str]]:
        """By the table's column, each in its first spelling."""
        unknown = {}
        for each in self.written:
            if each.cell and each.converted and each.cell.column.options:
                words = (w for v in each.converted.values if v for w in (v if isinstance(v, list) else [v]))
                first = {fold(word.strip()): word.strip() for word in reversed(list(dict.fromkeys(words)))}
                known = set(map(fold, each.cell.column.options))
                unknown[each.cell.column.name] = [first[key] for key in reversed(first) if key and key not in known]
        return {name: words for name, words in unknown.items() if words}

    def _mapped(self, column: Column) -> Mapped:
        schema, name = self._table.schema, self._sheet.plain(column.name)
        if target := self._choices.targets.get(column.name):
            return Mapped(column, name, schema.require_writable(target))
        cell = schema.find(name) or schema.find(key_of(name))
        if cell and not cell.column.managed:
            return Mapped(column, name, cell if target is None else None)
        linking = schema.find(name.removesuffix(LABEL_SUFFIX))
        if isinstance(linking, Relation):
            return Mapped(column, name, None, f"It goes with {linking.column.name}, and must agree with it.")
        if cell or key_of(name) in BUILT_IN or name == FAULT_COLUMN:
            return Mapped(column, name, None, "Tablegate or a task system fills it in.")
        hint = did_you_mean(name, [each.column.name for each in schema.cells if not each.column.managed])
        return Mapped(column, name, None, f"The table has no such column.{hint}")

    def _link(self, cell: Relation, name: str, values: list[Any]) -> None:
        """An export has each link's id and its label. In a link to its own table, an id may be that of its own row."""
        beside = next((each for each in self.columns if not each.cell and each.name == name + LABEL_SUFFIX), None)
        labels = self._sheet.texts(beside.column) if beside else [None] * len(values)
        is_own = cell.column.table_session == self._table.id and (
            self._choices.mode == "add" or self._choices.key != ID
        )
        rows = {each: row for row, each in enumerate(self.ids or ()) if each} if is_own else {}
        title = self._table.structure.title_column
        titles = next(
            (e.converted.values for e in self.written if e.converted and e.cell and e.cell.column == title), None
        )
        for row, (value, written) in enumerate(zip(values, labels, strict=True)):
            label = self._sheet.plain(written or "").strip(" ")
            if value and (digits := RECORD_ID.fullmatch(value.strip())) and (label or digits[1] in rows):
                link = values[row] = Label(label or value)
                link.record_id, link.is_both, link.sibling = int(digits[1]), True, rows.get(digits[1])
                if label and titles and link.sibling is not None:
                    its_own = (titles[link.sibling] or "")[:LABEL_CHARACTERS].strip(" ")
                    link.sibling = link.sibling if its_own == label else None
            elif label and not value:
                values[row] = Label(label)
            elif value and beside and value.isascii() and value.isdigit():
                values[row] = int(value) if len(value) < 16 else BadCell("INVALID_VALUE", "That is no record's id.")
