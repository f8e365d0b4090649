import click

from tablegate.access.members import Role, current_members
from tablegate.tools import admitting
from tablegate_local.printing import print_table
from tablegate_local.target import Target, with_target

_ROLES = click.Choice(["admin", "member"], case_sensitive=False)


@click.group()
def member() -> None:
    """Add, list, group and remove people."""


@member.command()
@click.argument("email")
@click.option("--role", type=_ROLES, default="member", show_default=True)
@click.option("--groups", default="", metavar="A,B", help="The groups that they are in.")
@with_target
def add(target: Target, email: str, role: Role, groups: str) -> None:
    """Add a person to the workspace."""
    with target.logged("member.add") as call:
        added = admitting.admit(call, email, role, groups.split(","))
    click.echo(f"Added {added.email} as {added.role}" + (f", in {', '.join(added.groups)}." if added.groups else "."))
    if target.stack:
        click.echo(f"If they sign in through Cognito, run `tablegate invite {added.email} --stack {target.stack}`.")


@member.command("list")
@with_target
def list_members(target: Target) -> None:
    """List the members."""
    members = current_members(target.deployment.state)
    print_table(["EMAIL", "ROLE", "GROUPS"], ((each.email, each.role, ",".join(each.groups)) for each in members))


@member.command("role")
@click.argument("email")
@click.argument("role", type=_ROLES)
@with_target
def set_role(target: Target, email: str, role: Role) -> None:
    """Change a member's role. The last admin stays one."""
    with target.logged("member.role") as call:
        changed = admitting.set_role(call, email, role)
    click.echo(f"{changed.email} is now {changed.role}.")


@member.command("groups")
@click.argument("email")
@click.argument("groups", metavar="A,B")
@with_target
def set_groups(target: Target, email: str, groups: str) -> None:
    """Put a member in these groups and no others. Give "" for none."""
    with target.logged("member.groups") as call:
        changed = admitting.set_groups(call, email, groups.split(","))
    click.echo(f"{changed.email} is now in {', '.join(changed.groups) or 'no group'}.")


@member.command()
@click.argument("email")
@click.option("--transfer-to", metavar="EMAIL", help="Who gets their spaces and tables.")
@with_target
def remove(target: Target, email: str, transfer_to: str | None) -> None:
    """Remove a member. Their tokens, sign-ins, grants and open proposals end at once."""
    from tablegate.tables.spaces.ownership import remove_member

    with target.logged("member.remove") as call:
        moved = remove_member(call, email, transfer_to)
    click.echo(
        f"Removed {email.lower()}." + (f" {transfer_to} now owns their {moved} spaces and tables." if moved else "")
    )
