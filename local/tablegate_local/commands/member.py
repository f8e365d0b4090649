import click

from tablegate.access.members import Role, add_member, change_member, current_members
from tablegate_local.printing import print_table
from tablegate_local.target import Target, with_target

_ROLES = click.Choice(["admin", "member"], case_sensitive=False)


@click.group()
def member() -> None:
    """Add, list and remove people."""


@member.command()
@click.argument("email")
@click.option("--role", type=_ROLES, default="member", show_default=True)
@with_target
def add(target: Target, email: str, role: Role) -> None:
    """Add a person to the workspace."""
    added = add_member(target.deployment.state, email, role)
    click.echo(f"Added {added.email} as {added.role}.")
    if target.stack:
        click.echo(f"If they sign in through Cognito, run `tablegate invite {added.email} --stack {target.stack}`.")


@member.command("list")
@with_target
def list_members(target: Target) -> None:
    """List the members."""
    print_table(["EMAIL", "ROLE"], ((each.email, each.role) for each in current_members(target.deployment.state)))


@member.command("role")
@click.argument("email")
@click.argument("role", type=_ROLES)
@with_target
def set_role(target: Target, email: str, role: Role) -> None:
    """Change a member's role."""
    changed = change_member(target.deployment.state, email, role=role)
    click.echo(f"{changed.email} is now {changed.role}.")


@member.command()
@click.argument("email")
@click.option("--transfer-to", metavar="EMAIL", help="Who gets their spaces and tables.")
@with_target
def remove(target: Target, email: str, transfer_to: str | None) -> None:
    """Remove a member. Their tokens and sign-ins end at once."""
    from tablegate.tables.spaces.ownership import remove_member

    moved = remove_member(target.call("member"), email, transfer_to)
    click.echo(
        f"Removed {email.lower()}." + (f" {transfer_to} now owns their {moved} spaces and tables." if moved else "")
    )
