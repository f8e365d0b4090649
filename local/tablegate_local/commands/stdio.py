import os
import sys

import click

from tablegate.access.members import current_members
from tablegate.errors import Refusal
from tablegate_local.target import Target, with_target
from tablegate_local.welcome import FIRST_ADMIN, TOKEN_VARIABLE, desktop_configuration, welcome


@click.command()
@click.option("--admin", default=FIRST_ADMIN, show_default=True, help="The first run's admin.")
@with_target
def stdio(target: Target, admin: str) -> None:
    """Speak MCP on standard input and output, as the member whose token is in TABLEGATE_TOKEN."""
    from tablegate_local.relay.messages import Relay
    from tablegate_local.relay.starting import Attachment

    folder, token = target.require_folder(), os.environ.get(TOKEN_VARIABLE, "").strip()
    has_members = bool(current_members(target.deployment.state))
    if not (token or has_members):
        welcome(target, admin, over_http=False)
        return
    if not has_members:
        raise Refusal("unavailable", f"{folder.path} holds no workspace.", "Name its folder with --data.")
    if not token:
        click.echo(desktop_configuration(target, "(the token)"), err=True)
        remedy = "Make one with `tablegate token create EMAIL`, and paste the above into your client's configuration."
        raise Refusal("unauthorized", f"{TOKEN_VARIABLE} is not set.", remedy)
    Relay(Attachment(target).address, token, sys.stdout.buffer).run(sys.stdin.buffer)
