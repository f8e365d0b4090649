"""Everything that the rows table knows of some records, gathered while they are still there to be asked about."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from tablegate.sql.quoting import quote_text
from tablegate.stores.clickhouse import UNLOGGED
from tablegate.tables.model.gate import Table
from tablegate.tables.rows.files import files_linked, files_named, may_link, media_in, uploaded_among
from tablegate.tables.storage.layout import BODY_SHEET, BODY_SLOT, CELL_SHEET, PRESENTS, id_among
from tablegate.tables.storage.unfiltered import ROWS, present, records_of
from tablegate.tables.upkeep.words import plain
from tablegate.tools.call import Call

_EVER = "arrayConcat(mapValues(texts), mapValues(old_texts))"
_TEXTS = f"arrayJoin({_EVER})"
_NAMING_TYPES = ("email", "phone")
_SHORTEST_WORD = 4
_MOST_NAMESAKES = 20


@dataclass(frozen=True)
class Traces:
    # For each record that has any row left: its first text, and how many rows it has, history and bodies included.
    labels: dict[int, str]
    versions: dict[int, int]
    # For each write that touched them, by revision: how many other records it touched.
    others_written: dict[int, int]
    # Texts that no other record of the table ever held, in lower case.
    own_words: set[str]
    # Those of them that name a record: its first text, an email or a phone number.
    own_names: set[str]
    # Names too short to be told from other words, except in what is about this table.
    short_names: set[str]
    # Names that another record of the table has or had too, which are only reported.
    shared_names: set[str]
    own_files: list[str]
    shared_files: list[str]
    # Other records, of any table, that have or had the same first text, email or phone number.
    namesakes: list[tuple[str, int]]


def find_traces(call: Call, table: Table, record_ids: Sequence[int]) -> Traces:
    # These queries name files, and a server's logs must not come to hold what is being erased.
    with call.deployment.engine.operator(**UNLOGGED, output_format_json_quote_64bit_integers=0) as client:
        return _Finder(client, table, record_ids).traces(call)


def rows_of(table: Table, record_ids: Sequence[int]) -> str:
    return f"{records_of(table)} AND {id_among(record_ids)}"


class _Finder:
    def __init__(self, client: Any, table: Table, record_ids: Sequence[int]) -> None:
        self._client, self._table = client, table
        self._among = id_among(record_ids)
        self._theirs = rows_of(table, record_ids)
        self._in_table = records_of(table)

    def traces(self, call: Call) -> Traces:
        table, theirs = self._table, self._theirs
        first_text = [column.slot] if (column := table.structure.title_column) else []
        label = f"texts[{first_text[0]}]" if first_text else "''"
        texts = self._read(f"SELECT DISTINCT sheet, {_TEXTS} FROM {ROWS} WHERE {theirs}")
        others = f"SELECT DISTINCT {_TEXTS} AS text FROM {ROWS} WHERE {self._in_table} AND NOT {self._among}"
        alike = f"lowerUTF8(text) IN (SELECT lowerUTF8({_TEXTS}) FROM {ROWS} WHERE {theirs})"
        shared = {plain(text.strip()) for (text,) in self._read(f"{others} AND {alike}")}
        # Any text may be a file's name: the type of a column that was dropped is no longer known.
        names = {name for sheet, text in texts for name in files_named(table.id, sheet, text)}
        files = set(uploaded_among(call, table, names))
        in_use = self._used_by_others(sorted(files))
        written = f"SELECT revision FROM {ROWS} WHERE {theirs} AND revision NOT IN {PRESENTS}"
        own, naming = self._telling({text for _, text in texts}) - shared, self._names(first_text)
        own_words = {word for word in own if len(word.encode()) >= _SHORTEST_WORD}
        all_names = {plain(name.strip()) for (name,) in self._read(naming)} if naming else set()
        own_names = own & all_names
        return Traces(
            labels=dict(self._read(f"SELECT id, {label} FROM {present(table)} AND {self._among}")),
            versions=dict(self._read(f"SELECT id, uniqExact(sheet, revision) FROM {ROWS} WHERE {theirs} GROUP BY id")),
            others_written=dict(
                self._read(
                    f"""SELECT revision, uniqExactIf(id, NOT {self._among}) FROM {ROWS}
                        WHERE {self._in_table} AND revision IN ({written}) GROUP BY revision"""
                )
            ),
            own_words=own_words,
            own_names=own_names & own_words,
            short_names={name for name in own_names - own_words if name.isalpha() and name[1:]},
            shared_names={name for name in all_names & shared if len(name.encode()) >= _SHORTEST_WORD},
            own_files=sorted(files - in_use),
            shared_files=sorted(in_use),
            namesakes=self._namesakes(naming) if naming else [],
        )

    def _telling(self, texts: set[str]) -> set[str]:
        """Options, members and agents belong to the workspace, however few records use them."""
        table = self._table
        common = {option for column in table.structure.columns for option in column.options_by_word}
        common.update(table.workspace.people(), table.workspace.agents)
        return {plain(text.strip()) for text in texts if not common.issuperset(text.splitlines())}

    def _used_by_others(self, files: list[str]) -> set[str]:
        """Their history counts too, since an undo can bring it back."""
        if not files:
            return set()
        table_id, listed = self._table.id, ", ".join(map(quote_text, files))
        cells = f"SELECT DISTINCT {_TEXTS} AS text FROM {ROWS} WHERE {self._in_table} AND NOT {self._among}"
        used = {text for (text,) in self._read(f"{cells} AND text IN ({listed})")}
        bodies = f"""SELECT DISTINCT table_id, texts[{BODY_SLOT}] FROM {ROWS}
                     WHERE sheet = {BODY_SHEET} AND NOT ({self._theirs}) AND {may_link(f"texts[{BODY_SLOT}]", files)}"""
        for its_table, body in self._read(bodies):
            used |= files_linked(table_id, media_in(body), by_name_too=its_table == table_id)
        return used.intersection(files)

    def _names(self, first_text: list[int]) -> str | None:
        """A query, unless no column of the table names its records."""
        slots = first_text + [column.slot for column in self._table.structure.columns if column.type in _NAMING_TYPES]
        cells = ", ".join(f"texts[{slot}]" for slot in slots)
        sql = f"SELECT arrayJoin([{cells}]) AS name FROM {ROWS} WHERE {self._theirs} AND sheet = {CELL_SHEET}"
        return sql if slots else None

    def _namesakes(self, spelled: str) -> list[tuple[str, int]]:
        names = f"SELECT lowerUTF8(name) FROM ({spelled})"
        sql = f"""SELECT DISTINCT table_id, id FROM {ROWS} PREWHERE sheet = {CELL_SHEET} AND NOT ({self._theirs})
                  WHERE arrayExists(text -> lowerUTF8(text) IN ({names}), {_EVER})
                  ORDER BY NOT ({self._in_table}), table_id, id LIMIT {_MOST_NAMESAKES}"""
        return [(table_id, record_id) for table_id, record_id in self._read(sql)]

    def _read(self, sql: str) -> list[Any]:
        rows: list[Any] = from_json(self._client.raw_query(sql, fmt="JSONCompact"))["data"]
        return rows
