"""Archiving rows, which only a table's owner does, and only on a page. An assistant can lead them there."""

from collections.abc import Sequence

from tablegate.errors import Refusal, counted, invalid
from tablegate.sql.table import guard_tree, parse_filter
from tablegate.sql.tree import Item, Name, Select
from tablegate.stores.engine_errors import EngineError
from tablegate.tables.model.gate import Table, open_table
from tablegate.tables.rows.links import count_links_to
from tablegate.tables.rows.selecting import MOST_ROWS, note_read
from tablegate.tables.rows.updating import count_within_limits
from tablegate.tables.storage import sources
from tablegate.tables.storage.journal import Intent
from tablegate.tables.storage.layout import ARCHIVED_SLOT, id_among
from tablegate.tables.storage.patches import for_matches
from tablegate.tables.storage.turns import Turn, Write, write_table
from tablegate.tools.call import Call
from tablegate.tools.verbs import DeleteArgs, Updated

_OTHERWISE = "Or mark the rows with db.update."


def set_archived(intent: Intent, table_id: str, record_ids: Sequence[int], archived: bool) -> Updated:
    def prepare(turn: Turn) -> Write[Updated]:
        source = sources.rows(turn.table, id_among(record_ids), archived=not archived)
        patches = for_matches(source, {("numbers", ARCHIVED_SLOT): 1.0 if archived else None})
        count = count_within_limits(turn, patches).matched
        if not count:
            message = f"None of those rows can be {'archived' if archived else 'restored'}: that has been done already."
            raise Refusal("RECORD_NOT_FOUND", message, "Reload the page.")
        summary = f"{'archived' if archived else 'restored'} {counted(count, 'row')}"
        return Write(Updated(updated_count=count), summary, count, patches=patches, facts={"is_owners": True})

    return write_table(intent, table_id, prepare, need="full")


def links_to_rows(call: Call, table: Table, record_ids: Sequence[int]) -> dict[str, int]:
    return count_links_to(call, table, f"SELECT toUInt64(arrayJoin({[0, *map(int, record_ids)]}))")


def withheld(call: Call, given: dict[str, object]) -> Refusal:
    """Whatever was given, the answer is the same no. If it names rows, the remedy is their page."""
    message = "Assistants can't delete anything, whatever their token."
    try:
        args = DeleteArgs.parse(given)
        table = open_table(call, args.table_session)
        ids = args.named_ids or _matching(call, table, args.condition or "")
        if not 0 < len(ids) <= MOST_ROWS:
            raise invalid("record_ids", f"A page for archiving takes 1 to {MOST_ROWS} rows.", "")
    except (Refusal, EngineError) as error:
        fault = f" {error.message}" if isinstance(error, Refusal) and given else ""
        remedy = f"Give table_session and record_ids, for a page where the owner archives them.{fault} {_OTHERWISE}"
        return Refusal("DELETE_WITHHELD", message, remedy)
    url = f"{call.deployment.public_url}{table.path}/archive?ids={','.join(map(str, sorted(set(ids))))}"
    remedy = f"Give archive_url to the table's owner, {table.owner}, who archives them in one click. {_OTHERWISE}"
    return Refusal("DELETE_WITHHELD", message, remedy, archive_url=url)


def _matching(call: Call, table: Table, condition: str) -> list[int]:
    if not condition.strip():
        return []
    call.require_read("A condition tells what cells hold, so it")
    select = Select([Item(Name(("id",)), "id")], where=parse_filter(condition, table.schema.fields))
    query = guard_tree(select, table.schema.fields, call.caller.email)
    note_read(call, query)
    return [record_id for (record_id,) in call.read(query.sql(sources.matching(table, query), MOST_ROWS + 1, 0))]
