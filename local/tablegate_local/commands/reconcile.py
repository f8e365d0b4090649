import time

import click

from tablegate_local.printing import print_table
from tablegate_local.target import Target, with_existing_target


@click.command()
@click.option("--yes", is_flag=True, help="Don't ask first.")
@with_existing_target
def reconcile(target: Target, yes: bool) -> None:
    """After restoring a ClickHouse server, take the feed and the columns back to its point."""
    from tablegate.tables.upkeep.erasing import MOST_RECORDS
    from tablegate.tables.upkeep.reconciling import close_gap, find_gaps

    gaps = find_gaps(target.call("reconcile"))
    if lost := [(gap.table, entry) for gap in gaps for entry in gap.lost]:
        click.echo("These writes came after the backup, and will leave the feed:")
        print_table(
            ["TABLE", "WHEN (UTC)", "WHO", "WHAT", "WHY"],
            (
                (
                    table.name,
                    time.strftime("%F %T", time.gmtime(each.at)),
                    each.member,
                    each.summary[:60],
                    each.description[:200],
                )
                for table, each in lost
            ),
        )
        if not yes:
            click.confirm("Take the tables back to the backup?", abort=True)
    for gap in gaps:
        if gap.lost:
            close_gap(target.call("reconcile"), gap)
    click.echo("The feed and the columns agree with the rows.")
    for gap in gaps:
        for start in range(0, len(gap.revived), MOST_RECORDS):
            ids = " ".join(map(str, gap.revived[start : start + MOST_RECORDS]))
            click.echo(f"The backup holds records that were erased. Run: tablegate erase {gap.table.id} {ids}")
    if any(gap.revived for gap in gaps):
        raise SystemExit(1)
