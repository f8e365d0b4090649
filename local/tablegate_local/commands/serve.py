from contextlib import suppress

import click

from tablegate.access.caller import SCOPES
from tablegate.access.credentials import DAY, TOKEN_DAYS, issue, login_link
from tablegate.access.members import Member, add_member, change_member, current_members, find_member
from tablegate.deployment import Deployment
from tablegate_local.folder import DEFAULT_PORT
from tablegate_local.sqlite_state import SqliteState
from tablegate_local.target import Target, with_target


@click.command()
@click.option("--demo", is_flag=True, help="Add generated datasets, a small CRM and more, once.")
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True)
@click.option("--admin", default="admin@example.com", show_default=True, help="The first run's admin.")
@with_target
def serve(target: Target, demo: bool, port: int, admin: str) -> None:
    """Run every function on 127.0.0.1, on embedded stores."""
    from tablegate.tables.upkeep.installing import create_layout, keep_clearing_up, settle_all
    from tablegate_local.server import listen, local_server, take_address

    folder, deployment = target.require_folder(), target.deployment
    folder.claim()
    members = current_members(deployment.state)
    needs_admin = not members or not (folder.has_served or any(member.role == "admin" for member in members))
    listener = listen(port)
    take_address(deployment, listener)
    folder.remember_address(deployment.public_url)
    create_layout(deployment.engine)
    settle_all(deployment)
    if isinstance(deployment.state, SqliteState):
        deployment.state.sweep()

    click.echo(f"MCP URL: {deployment.mcp_url}")
    if needs_admin:
        make_admin = change_member if find_member(deployment.state, admin) else add_member
        _welcome(deployment, make_admin(deployment.state, admin, role="admin"))
    if demo:
        from tablegate_local.demo import add_demo

        add_demo(target)
    click.echo(f"Tablegate is ready at {deployment.public_url}, with its data in {folder.path}. Ctrl-C stops it.")
    keep_clearing_up(deployment)
    with suppress(KeyboardInterrupt):
        local_server(deployment).run([listener])


def _welcome(deployment: Deployment, admin: Member) -> None:
    token = issue(deployment.state, admin, "token", SCOPES, TOKEN_DAYS * DAY)
    click.echo(f"Admin:   {admin.email}")
    click.echo(f"Token:   {token}")
    click.echo(f"Sign in: {login_link(deployment.state, admin, deployment.public_url)}")
    click.echo("\nThe token is shown only now. Paste this into your MCP client's configuration:\n")
    click.echo(deployment.client_configuration(token) + "\n")
