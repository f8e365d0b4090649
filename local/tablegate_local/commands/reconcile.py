import time

import click

from tablegate_local.printing import print_table
from tablegate_local.target import Target, with_existing_target


@click.command()
@click.option("--yes", is_flag=True, help="Don't ask first.")
@with_existing_target
def reconcile(target: Target, yes: bool) -> None:
    """After restoring a ClickHouse server, take the feed and the columns back to its point, and repeat erasures."""
    from tablegate.tables.upkeep.reconciling import close_gap, find_gaps
    from tablegate_local.operations.purging import purge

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
    if revived := [gap for gap in gaps if gap.revived]:
        click.echo("The backup holds records that were erased, and they will be erased again:")
        print_table(["TABLE", "RECORDS"], ((gap.table.name, ", ".join(map(str, gap.revived))) for gap in revived))
    if gaps and not yes:
        click.confirm("Go ahead?", abort=True)
    for gap in gaps:
        if gap.lost:
            close_gap(target.call("reconcile"), gap)
    if revived:
        purge(target, {gap.table.id: gap.revived for gap in revived})
    click.echo("The feed and the columns agree with the rows.")
