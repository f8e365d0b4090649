import sys
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

import click
from pydantic_core import to_json

from tablegate.access.members import ever_named
from tablegate.errors import Refusal, did_you_mean, shown
from tablegate.moments import moment_of
from tablegate.tables.model.gate import visible_tables
from tablegate_local.log_file import gaps_in
from tablegate_local.operations.log_lines import Line, Search, from_files, from_log_group
from tablegate_local.operations.subjects import Subject, about, names_by_id
from tablegate_local.operations.summary import ACCESSES, Actor, Total, Touch, summarise
from tablegate_local.printing import print_table, printable
from tablegate_local.target import Target, with_existing_target


def _moment(context: click.Context, option: click.Parameter, text: str | None) -> datetime | None:
    try:
        return None if text is None else moment_of(text, "until" if option.name == "until" else "since")
    except Refusal as refusal:
        raise click.BadParameter(refusal.remedy) from None


@click.command()
@click.option("--since", required=True, callback=_moment, metavar="DATE", help="A UTC day or time, or 12h, 7d, 2w ago.")
@click.option("--until", callback=_moment, metavar="DATE", help="The last day. Default: now.")
@click.option("--member", metavar="EMAIL", help="Only this member, who may be a former one, or group:NAME.")
@click.option("--table", metavar="ID", help="Only what concerns this table.")
@click.option("--dataset", metavar="NAME", help="Only what concerns this dataset.")
@click.option("--json", "as_json", is_flag=True, help="Print the log's own lines, as JSON Lines.")
@with_existing_target
def audit(
    target: Target,
    since: datetime,
    until: datetime | None,
    member: str | None,
    table: str | None,
    dataset: str | None,
    as_json: bool,
) -> None:
    """Show who read and wrote what, and who changed whose access, from the call log."""
    state, until = target.deployment.state, until or datetime.now(UTC) + timedelta(seconds=1)
    if until <= since:
        raise click.BadParameter("it lies in the future, or after --until.", param_hint="--since")
    search, subjects = (
        Search(since, until, ever_named(state, member) if member else None),
        _subjects(target, table, dataset),
    )
    lines = about(subjects, _lines(target, search)) if subjects else _lines(target, search)
    if as_json:
        for line in lines:
            sys.stdout.buffer.write(to_json(line) + b"\n")
        sys.stdout.flush()
    else:
        changes: list[Line] = []
        summary = summarise(_keeping_changes(lines, changes, search))
        whose = f" by {member.strip().lower()}" if member else ""
        period = f"from {since:%Y-%m-%d %H:%M} to {until:%Y-%m-%d %H:%M} UTC"
        click.echo(f"{'Calls' if summary else 'The log holds no calls'}{whose} {period}.")
        names = names_by_id(target)
        _print(summary, names, subjects)
        _print_changes(changes, names)
    if search.damaged:
        click.echo(f"Damaged lines of the log that were left out: {search.damaged:,}.", err=True)
    for gap in gaps_in(target.folder.log_path) if target.folder else ():
        if gap.start < until and gap.end >= since:
            period = f"from {gap.start:%Y-%m-%d %H:%M:%S} to {gap.end:%Y-%m-%d %H:%M:%S} UTC"
            click.echo(f"Calls {period} are missing: the log couldn't be written, as on a full disk.", err=True)


def _lines(target: Target, search: Search) -> Iterator[Line]:
    if target.stack:
        from tablegate_local.stack import stack_outputs

        return from_log_group(stack_outputs(target.stack)["CallLogGroup"], search)
    return from_files(target.require_folder().log_path, search)


def _keeping_changes(lines: Iterable[Line], changes: list[Line], search: Search) -> Iterator[Line]:
    """A change of a member's access is listed with their calls, though the call was someone else's."""
    for line in lines:
        if "access" in line:
            changes.append(line)
        if search.members is None or line["member"] in search.members:
            yield line


def _subjects(target: Target, table: str | None, dataset: str | None) -> list[Subject]:
    subjects = []
    if table is not None:
        entries = {each.id: each for each in visible_tables(target.call("audit"))}
        if table not in entries:
            named = [each.id for each in entries.values() if each.name.casefold() == table.casefold()]
            remedy = f"That is the name of {' and '.join(named[:5])}." if named else "Take it from the table's address."
            raise Refusal("TABLE_NOT_FOUND", f"No table has the id {shown(table)}.", remedy)
        subjects.append(Subject("table", table, entries[table].space_id))
    if dataset is not None:
        # It may have been withdrawn since, so its lines are looked for all the same.
        if dataset not in (declared := target.deployment.config.datasets):
            click.echo(f"No dataset {shown(dataset)} is declared now.{did_you_mean(dataset, declared)}", err=True)
        subjects.append(Subject("dataset", dataset))
    return subjects


def _print_changes(lines: list[Line], names: dict[str, str]) -> None:
    rows = []
    for line in sorted(lines, key=lambda line: line["timestamp"]):
        for each in line["access"]:
            said = (each["whom"], each["to"], each.get("space") or each.get("dataset", ""))
            when = line["timestamp"][:19].replace("T", " ")
            rows.append((when, line["member"], each["change"], *(names.get(word, word) for word in said)))
    if rows:
        click.echo("\nChanges of access")
        print_table(["UTC", "BY", "CHANGED", "OF", "TO", "IN"], rows)


def _print(summary: dict[Actor, dict[Touch, Total]], names: dict[str, str], subjects: list[Subject]) -> None:
    wanted = {(each.kind, each.name) for each in subjects}
    for actor, all_totals in sorted(summary.items()):
        totals = {touch: total for touch, total in all_totals.items() if not wanted or touch[1:] in wanted}
        if not totals:
            continue
        clients = sorted({client for total in totals.values() for client in total.clients if client})
        listed = f" ({', '.join(clients)})" if clients and actor.through == "assistants" else ""
        heading = f"{actor.member or 'Not signed in'}, through {actor.through}{listed}"
        click.echo("\n" + printable(heading))
        rows = [
            (touch.access, touch.kind, names.get(touch.subject, touch.subject), *_figures(touch, total))
            for touch, total in totals.items()
        ]
        rows.sort(key=lambda row: (ACCESSES.index(row[0]), row[1:3]))
        print_table(["ACCESS", "KIND", "NAME", "CALLS", "ROWS", "COLUMNS"], rows)


def _figures(touch: Touch, total: Total) -> tuple[str, str, str]:
    rows = f"{total.rows:,}" if touch.access in ("read", "wrote") else ""
    return f"{total.calls:,}", rows, ", ".join(sorted(total.columns, key=str.casefold))
