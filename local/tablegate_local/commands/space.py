from collections import Counter

import click

from tablegate.access.members import EVERYONE, current_members, is_group, names_of
from tablegate.tables.model.entries import Space
from tablegate.tables.model.gate import directory
from tablegate.tables.spaces import ownership, sharing
from tablegate_local.printing import print_table
from tablegate_local.target import Target, with_existing_target


@click.group()
def space() -> None:
    """List and share spaces, and move tables between them."""


@space.command("list")
@with_existing_target
def list_spaces(target: Target) -> None:
    """List the spaces, and whom each is shared with."""
    spaces, tables = directory(target.call("space"))
    sizes = Counter(table.space_id for table in tables if table.home.archived or not table.archived)
    rows = (
        (each.space_id, each.name + " (archived)" * each.archived, each.owner, sizes[each.space_id], _grants(each))
        for each in spaces
    )
    print_table(["ID", "NAME", "OWNER", "TABLES", "SHARED WITH"], rows)


@space.command()
@click.argument("space_id")
@click.argument("who")
@click.argument("tier", type=click.Choice([sharing.NONE, *sharing.GRANTED], case_sensitive=False), metavar="TIER")
@with_existing_target
def share(target: Target, space_id: str, who: str, tier: str) -> None:
    """Give WHO (an email, group:NAME or everyone) a TIER: read, rows, write, or none to remove their grant."""
    with target.logged("space.share") as call:
        shared = sharing.share(call, space_id, who, tier)
    click.echo(f"{shared.name} is shared with {_grants(shared)}. Its owner reads it too, and admins keep write.")
    name = sharing.grantee(who)
    named = [each for each in current_members(call.state) if name in names_of(each)]
    if is_group(name) and not named:
        click.echo(f"Nobody is in {name} yet. Add people with `tablegate member groups`.", err=True)
    for each in named if name != EVERYONE else ():
        if (held := shared.tier_of(each)) not in (None, tier):
            click.echo(
                f"{each.email} still has {held}, as {' and '.join(why for _, why in shared.reasons(each))}.", err=True
            )


@space.command()
@click.argument("space_id")
@click.argument("email")
@with_existing_target
def transfer(target: Target, space_id: str, email: str) -> None:
    """Hand a space over, with the tables in it that its owner owns."""
    with target.logged("space.transfer") as call:
        given = ownership.hand_over(call, space_id, email)
    click.echo(f"{given.owner} now owns {given.name}.")


@space.command()
@click.argument("table_id")
@click.argument("space_id")
@with_existing_target
def move(target: Target, table_id: str, space_id: str) -> None:
    """Move a table to a space, with its id, links and history."""
    with target.logged("space.move") as call:
        ownership.move_table(call, table_id, space_id)
    click.echo(f"{table_id} is now in {space_id}.")


def _grants(shared: Space) -> str:
    return ", ".join(f"{name} ({tier})" for name, tier in sorted(shared.grants.items())) or "nobody"
