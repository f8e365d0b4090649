import click

from tablegate.access.members import current_members, members_named
from tablegate.access.quotas import quotas_of, used_of
from tablegate.tools import admitting
from tablegate_local.printing import print_table
from tablegate_local.target import Target, with_target


@click.group()
def quota() -> None:
    """See today's use, and set or clear members' own limits."""


@quota.command()
@click.argument("email", required=False)
@with_target
def show(target: Target, email: str | None) -> None:
    """Show the rows read and the MiB written today (UTC), by one member, by group:NAME or by all."""
    state, config = target.deployment.state, target.deployment.config
    members = members_named(state, email) if email else current_members(state)
    quotas = [each for member in members for each in quotas_of(config, member)]
    rows = [
        (each.email, each.name, used, each.limit, max(each.limit - used, 0))
        for each, used in zip(quotas, used_of(state, quotas), strict=True)
    ]
    print_table(["MEMBER", "QUOTA", "USED", "LIMIT", "REMAINING"], rows)


@quota.command("set")
@click.argument("email")
@click.argument("name")
@click.argument("rows", type=int)
@with_target
def set_limit(target: Target, email: str, name: str, rows: int) -> None:
    """Give a member, or each one who is in group:NAME now, their own limit for NAME: contacts_daily, written_mib."""
    with target.logged("quota.set") as call:
        for member in members_named(call.state, email):
            click.echo(admitting.set_quota(call, member.email, name, rows))


@quota.command()
@click.argument("email")
@click.argument("name")
@with_target
def clear(target: Target, email: str, name: str) -> None:
    """Take away the own limit of a member, or of each one who is in group:NAME now, so that the usual one holds."""
    with target.logged("quota.clear") as call:
        for member in members_named(call.state, email):
            click.echo(admitting.set_quota(call, member.email, name, None))
