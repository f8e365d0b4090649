from typing import TYPE_CHECKING

import click

from tablegate_local.printing import print_table, printable
from tablegate_local.target import Target, with_existing_target

if TYPE_CHECKING:
    from tablegate.tables.upkeep.erasing import Preview


@click.command()
@click.argument("table_id")
@click.argument("record_ids", metavar="RECORD_ID...", nargs=-1, required=True, type=int)
@click.option("--yes", is_flag=True, help="Don't ask first.")
@with_existing_target
def erase(target: Target, table_id: str, record_ids: tuple[int, ...], yes: bool) -> None:
    """Purge records for good, with their history, bodies and files."""
    from tablegate.tables.upkeep.erasing import preview
    from tablegate_local.operations.purging import purge

    ids = sorted(set(record_ids))
    found = preview(target.call("erase"), table_id, ids)
    _print_preview(found, ids)
    click.echo("\nOut of its reach:")
    for place in _out_of_reach(target, found):
        _say(f"- {place}")
    click.echo()
    if not yes:
        click.confirm("Erase them? It can't be undone", abort=True)
    purge(target, {} if found.was_erased else {table_id: ids})
    click.echo("They had been erased already, and nothing is left." if found.was_erased else "Erased.")


def _print_preview(found: "Preview", ids: list[int]) -> None:
    traces = found.traces
    _say(f"To erase from {found.table.space} / {found.table.name}:")
    rows = ((each, traces.versions.get(each, 0), traces.labels.get(each, "(nothing left)")[:60]) for each in ids)
    print_table(["RECORD", "VERSIONS", "FIRST TEXT"], rows)
    _say(f"Files: {', '.join(traces.own_files) or 'none'}")
    click.echo(f"Feed entries and other stored texts that lose a value: {found.texts_to_scrub:,}")
    for table, views in found.tables_to_scrub:
        _say(f"Views of {table.space} / {table.name} that do: {', '.join(views) or 'none, but a description does'}")
    click.echo(f"Saved queries that do: {', '.join(found.saved_queries_to_scrub) or 'none'}")
    click.echo(f"Stored exports and uploads: {found.exports:,}")


def _out_of_reach(target: Target, found: "Preview") -> list[str]:
    traces = found.traces
    places = ["Backups. A restore erases them again, as long as this workspace's state is there to say so."]
    places.append(
        "Exports that were downloaded, and what assistants have read. `tablegate audit` shows who read the table."
    )
    places.append("Datasets, and other records' cells and bodies that tell of the same person or thing.")
    places.append("A number, a date or part of a text that was typed elsewhere. Those could be about anything.")
    if traces.namesakes:
        records = ", ".join(f"{table_id} {record_id}" for table_id, record_id in traces.namesakes)
        places.append(f"Records that have or had the same first text, email or phone number, such as: {records}.")
    if traces.shared_files:
        places.append(f"Files that other records use: {', '.join(traces.shared_files)}.")
    if found.unreached:
        pages = ", ".join(found.unreached)
        places.append(f"A value in a name that others need, or inside a longer word or text of SQL, on: {pages}.")
    if not target.is_embedded:
        places.append("The ClickHouse server's detached or frozen parts, and on ClickHouse Cloud its own backups.")
        places.append(
            "That server's log files and system.text_log. They can quote a value from a failed statement or from a "
            "condition, and hold all cells that Tablegate 0.1.0 wrote."
        )
    if target.stack:
        places.append("DynamoDB's recovery history and its expired items, until they age out.")
    return places


def _say(text: str) -> None:
    click.echo(printable(text))
