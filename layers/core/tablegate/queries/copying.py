"""db.insert with `sql`: a query's rows go into a table without passing through the assistant."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from tablegate.access.members import EVERYONE
from tablegate.access.quotas import Quota, charge, refund, require_some_left
from tablegate.cells.column import key_of
from tablegate.errors import Refusal, invalid, shown
from tablegate.queries.filtering import placing_filters
from tablegate.queries.pages import Page, cost_of, note_sources, open_quotas, read_page
from tablegate.queries.sources import Readable
from tablegate.sql.parse import Parser
from tablegate.sql.profiles import FULL
from tablegate.sql.statement import Statement, guard_statement
from tablegate.tables.model.gate import Table
from tablegate.tables.model.schema import BUILT_IN_FIELDS
from tablegate.tables.rows.formulas import reader_for, require_same_audience, require_same_target
from tablegate.tables.rows.inserting import prepare_insert
from tablegate.tables.storage.journal import Intent
from tablegate.tables.storage.turns import Turn, Write, write_table
from tablegate.tools.call import Call
from tablegate.tools.dataset import QuotaLeft
from tablegate.tools.verbs import InsertArgs, Inserted

MOST_COPIED_ROWS = 100_000
MOST_COPIED_CELLS = 1_000_000
MOST_COPIED_BYTES = 24 * 2**20
_MOST_LISTED_ROWS = 100
_MOST_ERRORS = 5
_SECONDS_TO_WRITE = 5
# A column of the query: its place, the table's name for it, and what makes its values a cell's.
_Reader = tuple[int, str, Callable[[Any], Any]]


def insert_from_query(intent: Intent, args: InsertArgs) -> Inserted:
    intent.call.require_read("sql reads its sources, so it")
    intent.call.work_in_bulk()
    reading, refunds = replace(intent.call, deployment=intent.call.deployment.for_queries()), ExitStack()

    def prepare(turn: Turn) -> Write[Inserted]:
        # First, so that the query runs once, and what it reads of this table still holds when the rows land.
        turn.hold()
        refunds.close()
        readers, quotas, page = _read(reading, (turn.table, args.sql or ""))
        count, (cost, size) = len(page.rows), cost_of(page.rows)
        if size > MOST_COPIED_BYTES:
            raise _too_much(f"{MOST_COPIED_BYTES // 2**20} MiB")
        require_some_left(turn.call.state, quotas if intent.is_dry_run else (), cost)
        turn.call.note(rows_read=count)
        write = prepare_insert(turn, _records(readers, page), args.upsert_on, args.on_match)
        if turn.call.seconds_left < _SECONDS_TO_WRITE:
            raise Refusal("query_timeout", "The rows couldn't be checked in time.", "Insert them in smaller parts.")
        answer = write.answer
        if count > _MOST_LISTED_ROWS:
            _in_brief(answer)
        if intent.is_dry_run:
            shown_rows = [[cell["after"] for cell in change["cells"]] for change in answer["changes"]]
            cost = min(cost, cost_of(shown_rows)[0] + len(answer["row_errors"]))
        if left := charge(turn.call.state, quotas, cost):
            refunds.callback(refund, turn.call.state, quotas, cost)
            answer["quotas"] = [QuotaLeft(name=each.name, remaining=n) for each, n in zip(quotas, left, strict=True)]
        return write

    try:
        return write_table(intent, args.table_session, prepare)
    except Exception as error:
        if getattr(error, "code", None) != "OUTCOME_UNKNOWN":
            refunds.close()
        raise


@placing_filters
def _read(call: Call, given: tuple[Table, str]) -> tuple[list[_Reader], list[Quota], Page]:
    (table, sql), readable = given, Readable(call, has_whole_texts=True)
    parser = Parser(sql, FULL)
    query = parser.statement()
    readable.open(parser.named_sources)
    statement = guard_statement(query, FULL, readable.find, MOST_COPIED_ROWS, call.caller.email)
    note_sources(call, statement)
    readers = _readers_for(table, statement)
    for source in statement.context.read:
        if source.table:
            require_same_audience(call, table, source.table.name, source.table.home.readers)
        else:
            dataset = call.deployment.config.datasets[source.name]
            # Nobody else is sure to get the rows that a filter gave this caller.
            audience = [call.caller.email] if dataset.row_filter is not None else dataset.readers
            require_same_audience(call, table, source.name, [EVERYONE] if audience is None else audience)
    quotas, most = open_quotas(call, statement), min(MOST_COPIED_ROWS, MOST_COPIED_CELLS // len(statement.labels))
    page = read_page(call, statement, most, 0)
    if page.has_more:
        raise _too_much(f"{MOST_COPIED_ROWS:,} rows and {MOST_COPIED_CELLS:,} cells")
    return readers, quotas, page


def _readers_for(table: Table, statement: Statement) -> list[_Reader]:
    """Another table's own id and times, which come with its *, have none."""
    readers: list[_Reader] = []
    for place, (label, value) in enumerate(zip(statement.labels, statement.values, strict=True)):
        if value.field in BUILT_IN_FIELDS and value.field and label.rpartition(".")[2] == value.field.key:
            continue
        try:
            cell = table.schema.require_writable(label if table.schema.find(label) else key_of(label) or label)
        except Refusal as refusal:
            refusal.remedy = "Name each of the query's columns after one of the table's, with AS, or leave it out."
            raise
        if any(name == cell.column.name for _, name, _ in readers):
            raise invalid("sql", f"The query has the column {shown(cell.column.name)} twice.", "Leave one out.")
        require_same_target(cell, value)
        readers.append((place, cell.column.name, reader_for(cell, value, statement.context)))
    if not readers:
        raise invalid("sql", "The query has no column that can be written.", "Select some of the table's columns.")
    return readers


def _records(readers: list[_Reader], page: Page) -> Iterator[dict[str, Any]]:
    """It lets go of each row as it passes it on."""
    page.rows.reverse()
    while page.rows:
        row = page.rows.pop()
        yield {name: read(row[place]) for place, name, read in readers}


def _in_brief(answer: Inserted) -> None:
    answer.pop("results", None)
    if ids := answer.pop("inserted_ids", None):
        answer["id_range"] = [ids[0], ids[-1]]
    answer["rejected_count"] = len({error["row"] for error in answer["row_errors"]})
    del answer["row_errors"][_MOST_ERRORS:]


def _too_much(limit: str) -> Refusal:
    remedy = "Nothing was written. Insert it in parts, each with a WHERE, or with ORDER BY, LIMIT and OFFSET."
    return invalid("sql", f"One insert takes at most {limit} from a query, and this has more.", remedy)
