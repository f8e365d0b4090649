"""Purging records from every store. Each step can be repeated, so a run that was cut short is simply run again."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tablegate.config import OWN_DATABASE, ROWS_TABLE
from tablegate.deployment import Deployment
from tablegate.errors import Refusal, counted, invalid
from tablegate.stores.engine_errors import EngineError
from tablegate.stores.state import Delete
from tablegate.tables.exchange.keeping import discard, kept_for
from tablegate.tables.model.gate import Table, open_table
from tablegate.tables.rows.files import attachment_key, open_file
from tablegate.tables.storage.journal import Head, Intent
from tablegate.tables.storage.turns import Turn, Write, write_table
from tablegate.tables.storage.unfiltered import ROWS
from tablegate.tables.upkeep.scrubbing import Scrubbing, salt_for, salt_key, whole_journal
from tablegate.tables.upkeep.traces import Traces, find_traces, rows_of
from tablegate.tools.call import Call
from tablegate.tools.verbs import Written

MOST_RECORDS = 1000
# A server keeps a replaced part for 8 minutes, and then looks for such parts every 5 at the longest.
PATIENCE_SECONDS = 15 * 60
_PROMPT_CLEAN_UP = {
    "old_parts_lifetime": 0,
    "merge_tree_clear_old_parts_interval_seconds": 0,
    "cleanup_delay_period": 1,
    "max_cleanup_delay_period": 1,
    "cleanup_delay_period_random_add": 0,
}
_OF_ROWS = f"database = '{OWN_DATABASE}' AND table = '{ROWS_TABLE}'"


@dataclass(frozen=True)
class Preview:
    table: Table
    traces: Traces
    # Feed entries, remembered answers, proposals and versions of saved queries.
    texts_to_scrub: int
    exports: int
    # The tables whose views or descriptions lose a value, each with those views, and the pages of such saved queries.
    tables_to_scrub: list[tuple[Table, list[str]]]
    saved_queries_to_scrub: list[str]
    # The pages that will still have a value, in a name or inside a longer text.
    unreached: list[str]
    # True when an earlier run got as far as its entry in the feed, and no row has come back since.
    was_erased: bool


def preview(call: Call, table_id: str, record_ids: Sequence[int]) -> Preview:
    if len(record_ids) > MOST_RECORDS:
        raise invalid("record_id", f"One erasure takes at most {MOST_RECORDS:,} records.", "Run it in parts.")
    table = open_table(call, table_id, "full")
    if never := [each for each in record_ids if not 0 < each < Head.load(table.head).next_id]:
        message = f"{table.name} has never had a record {', '.join(map(str, never[:20]))}."
        raise Refusal("RECORD_NOT_FOUND", message, "Nothing was erased. Check the ids on the table's page.")
    traces = find_traces(call, table, record_ids)
    scrubbing = Scrubbing(call, table.id, traces)
    erased = {each for entry in whole_journal(call.state) if entry.table_id == table.id for each in entry.erased_ids}
    texts = sum(map(len, scrubbing.pages()))
    tables = [
        (each, [view.name for view in each.structure.views if view not in after.views])
        for each, after in scrubbing.structures()
    ]
    return Preview(
        table,
        traces,
        texts,
        len(kept_for(call.deployment, table.id)),
        tables,
        sorted(scrubbing.saved_queries),
        sorted(scrubbing.unreached),
        was_erased=not traces.versions and erased.issuperset(record_ids),
    )


def largest_part_bytes(deployment: Deployment) -> int:
    sql = f"SELECT max(bytes_on_disk) FROM system.parts WHERE {_OF_ROWS} AND active"
    return int(deployment.engine.read(sql).rows[0][0])


def erase_records(call: Call, table_id: str, record_ids: Sequence[int]) -> None:
    """The rows go last, because they are what tells a second run where else to look."""
    deployment = call.deployment

    def prepare(turn: Turn) -> Write[Written]:
        turn.hold()
        traces = find_traces(call, turn.table, record_ids)
        for puts in Scrubbing(call, table_id, traces, salt).pages():
            for count, put in enumerate(puts):
                if count % 100 == 0:
                    turn.hold()
                deployment.state.commit(put)
            turn.hold()
        for name in traces.own_files:
            turn.hold()
            deployment.files.delete(open_file(call, turn.table, name).store_key)
            deployment.state.commit(Delete(attachment_key(turn.table, name)))
        _delete_rows(turn, rows_of(turn.table, record_ids))
        for key in kept_for(deployment, table_id):
            discard(deployment, key)
        # With no rows to its name, the entry offers no Undo.
        return Write({}, summary, facts={"erased_ids": list(record_ids)}, changes=[Delete(salt_key(table_id))])

    summary, description = erasure_words(record_ids)
    with call.logged():
        try:
            table, salt = open_table(call, table_id, "full"), salt_for(call.state, table_id)
            _scrub_structures(call, Scrubbing(call, table_id, find_traces(call, table, record_ids), salt))
            write_table(Intent(call, "erase", description), table_id, prepare, "full")
        except EngineError as error:
            # The log would turn this into a caller's refusal, and an operator needs the engine's own words.
            remedy = "The erasure is unfinished. Run it again, as a user who has ALTER DELETE on the rows table."
            raise Refusal("unavailable", error.for_operator, remedy) from error
        call.note(rows=len(record_ids))


def erasure_words(record_ids: Sequence[int]) -> tuple[str, str]:
    """The summary and the description of its entry in the feed."""
    listed = ", ".join(map(str, record_ids))
    return f"erased {counted(len(record_ids), 'record')} for good", f"Record{'s' * (len(record_ids) > 1)} {listed}"


def _scrub_structures(call: Call, scrubbing: Scrubbing) -> None:
    """Each in its own table's turn. The entry has no edit, which would keep the value for an undo."""

    def prepare(turn: Turn) -> Write[Written]:
        summary = "took erased values out of its views and descriptions"
        return Write({}, summary, structure=scrubbing.structure_of(turn.table))

    for each, _ in scrubbing.structures():
        write_table(Intent(call, "redact"), each.id, prepare, "full")


def _delete_rows(turn: Turn, where: str) -> None:
    """A mutation rewrites the parts. DELETE FROM would only hide the rows, and leave their bytes where they are."""
    with turn.call.deployment.engine.operator() as client:
        client.command(f"ALTER TABLE {ROWS} DELETE WHERE {where}")
        pause = 0.01
        # Polled, so that the turn stays ours however long it takes: a write in between could copy a row.
        unfinished = f"SELECT latest_fail_reason FROM system.mutations WHERE {_OF_ROWS} AND NOT is_done"
        while reasons := [reason for (reason,) in client.query(unfinished).result_rows]:
            if failure := next(filter(None, reasons), None):
                message = f"A mutation of {ROWS} is failing: {failure.splitlines()[0]}"
                raise Refusal("unavailable", message, "Mend its cause, then run this again.")
            time.sleep(pause := min(pause * 1.5, 2))
            turn.hold()
        if client.command(f"SELECT count() FROM {ROWS} WHERE {where}"):
            raise Refusal("unavailable", "Some rows are still there after the mutation.", "Run this again.")


def remove_old_parts(deployment: Deployment, is_embedded: bool, tell: Callable[[str], None]) -> None:
    """Wait until the parts that merges and the mutation replaced, which still hold the values, are off the disk."""
    with deployment.engine.operator() as client:
        if not is_embedded:
            tell("The records are gone. Waiting, usually for 8 minutes, until their old parts leave the disk.")
            return _wait_for_clean_up(client, pause=2)
        hurried = ", ".join(f"{name} = {value}" for name, value in _PROMPT_CLEAN_UP.items())
        client.command(f"ALTER TABLE {ROWS} MODIFY SETTING {hurried}")
        try:
            # It would otherwise sleep for minutes more.
            client.command(f"SYSTEM START CLEANUP {ROWS}")
            client.command(f"SYSTEM WAIT LOADING PARTS {ROWS}")
            return _wait_for_clean_up(client, pause=0.05)
        finally:
            client.command(f"ALTER TABLE {ROWS} RESET SETTING {', '.join(_PROMPT_CLEAN_UP)}")


def _wait_for_clean_up(client: Any, pause: float) -> None:
    def old_parts() -> set[str]:
        # Naming _state makes the list include parts that are being deleted.
        sql = f"SELECT name FROM system.parts WHERE {_OF_ROWS} AND _state != 'Active'"
        return {name for (name,) in client.query(sql).result_rows}

    left, give_up_at = old_parts(), time.monotonic() + PATIENCE_SECONDS
    while left := left & old_parts():
        if time.monotonic() > give_up_at:
            message = f"The records are gone, but ClickHouse still keeps {counted(len(left), 'old part')} on disk."
            raise Refusal("unavailable", message, "Check old_parts_lifetime and long queries, then run this again.")
        time.sleep(pause)
