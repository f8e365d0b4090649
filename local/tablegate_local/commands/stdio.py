import os
import select
import sys
from functools import partial

import click

from tablegate.access.members import current_members
from tablegate.errors import Refusal
from tablegate_local.target import Target, with_target
from tablegate_local.welcome import FIRST_ADMIN, TOKEN_VARIABLE, desktop_configuration, welcome


def _token() -> str:
    return os.environ.get(TOKEN_VARIABLE, "").strip()


@click.command()
@click.option("--admin", default=FIRST_ADMIN, show_default=True, help="The first run's admin.")
@partial(with_target, must_exist=bool(_token()))
def stdio(target: Target, admin: str) -> None:
    """Speak MCP on standard input and output, as the member whose token is in TABLEGATE_TOKEN."""
    from tablegate_local.relay.messages import Relay
    from tablegate_local.relay.starting import Attachment

    if _token():
        Relay(Attachment(target).address, _token(), sys.stdout.buffer).run(sys.stdin.buffer)
    elif current_members(target.deployment.state):
        click.echo(desktop_configuration(target, "(the token)"), err=True)
        remedy = "Make one with `tablegate token create EMAIL`, and paste the above into your client's configuration."
        raise Refusal("unauthorized", f"{TOKEN_VARIABLE} is not set.", remedy)
    elif _has_client():
        raise Refusal("unauthorized", f"{TOKEN_VARIABLE} is not set.", "Run `tablegate stdio` in a terminal first.")
    else:
        welcome(target, admin, over_http=False)


def _has_client() -> bool:
    """One would put the first token, which is shown only once, into its log."""
    return not sys.stdin.isatty() and bool(select.select([sys.stdin], [], [], 1)[0] and sys.stdin.buffer.read(1))
