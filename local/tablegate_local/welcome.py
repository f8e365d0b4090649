"""A workspace's first admin, and what they paste into their client."""

import json
import os
import sys

import click

from tablegate.access.caller import SCOPES
from tablegate.access.credentials import DAY, TOKEN_DAYS, issue, login_link
from tablegate.access.members import make_admin
from tablegate_local.folder import CONFIG_FILE
from tablegate_local.target import Target

FIRST_ADMIN = "admin@example.com"
TOKEN_VARIABLE = "TABLEGATE_TOKEN"


def welcome(target: Target, email: str, *, over_http: bool) -> None:
    deployment, state = target.deployment, target.deployment.state
    admin = make_admin(state, email)
    token = issue(state, admin, "token", SCOPES, TOKEN_DAYS * DAY)
    click.echo(f"Admin:   {admin.email}")
    click.echo(f"Token:   {token}")
    if over_http:
        click.echo(f"Sign in: {login_link(state, admin, deployment.public_url)}")
    click.echo("\nThe token is shown only now. Paste this into your MCP client's configuration:\n")
    click.echo((deployment.client_configuration(token) if over_http else desktop_configuration(target, token)) + "\n")
    if over_http:
        click.echo(
            "For a client that starts its servers itself, such as Claude Desktop, `tablegate stdio` prints another."
        )


def own_command(target: Target, name: str) -> list[str]:
    """With whole paths, since a desktop client has neither the shell's PATH nor its folder."""
    folder, config = target.require_folder().path.absolute(), target.require_folder().served_config_path.absolute()
    options = ["--data", str(folder), *["--config", str(config)] * (config != folder / CONFIG_FILE)]
    # Without -P, a file in whatever folder the client starts it in could be imported.
    return [sys.executable, "-P", "-m", "tablegate_local", name, *options]


def desktop_configuration(target: Target, token: str) -> str:
    command, *arguments = own_command(target, "stdio")
    variables = {TOKEN_VARIABLE: token}
    if os.environ.get("TABLEGATE_CLICKHOUSE_URL"):
        variables["TABLEGATE_CLICKHOUSE_URL"] = "(as it is set in this shell)"
    return json.dumps(
        {"mcpServers": {"tablegate": {"command": command, "args": arguments, "env": variables}}}, indent=2
    )
