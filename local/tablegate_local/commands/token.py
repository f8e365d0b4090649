import click

from tablegate.access.caller import Caller
from tablegate.access.credentials import MOST_TOKEN_DAYS, TOKEN_DAYS, list_credentials, look_up
from tablegate.access.members import Member, members_named, require_member
from tablegate.access.vouching import paused
from tablegate.errors import invalid
from tablegate.tools import admitting
from tablegate.tools.call import Call
from tablegate_local.printing import day_of, print_table
from tablegate_local.target import Target, with_target


@click.group()
def token() -> None:
    """Create, list and revoke bearer tokens."""


@token.command()
@click.argument("email")
@click.option("--scopes", default="read", show_default=True, help="Any of read,write,create.")
@click.option(
    "--days", type=click.IntRange(1, MOST_TOKEN_DAYS), default=TOKEN_DAYS, show_default=True, help="Until it expires."
)
@click.option("--name", default="", help="The client that will use it, as the Activity Feed shows it.")
@click.option("--only", metavar="ID,NAME,…", help="The spaces, datasets, databases and containers that it may reach.")
@with_target
def create(target: Target, email: str, scopes: str, days: int, name: str, only: str | None) -> None:
    """Print a new token. It is shown only this once."""
    with target.logged("token.create") as call:
        member = require_member(call.state, email)
        limit = None if only is None else _limit(call, member, only)
        click.echo(admitting.make_token(call, member, scopes.split(","), days, name, limit))
        if paused(call.state, [member]):
            click.echo(
                f"It won't work until {member.email} signs in again: the provider no longer vouches for them.", err=True
            )


def _limit(call: Call, member: Member, only: str) -> list[str]:
    from tablegate.discovery.limiting import checked_limit

    as_member = Caller(member.email, member.role, (), "", "", groups=member.groups)
    return checked_limit(Call(call.deployment, as_member, call.action), only.split(","))


@token.command("list")
@click.argument("email", required=False)
@with_target
def list_tokens(target: Target, email: str | None) -> None:
    """List the tokens that still work, of one member, of group:NAME or of all."""
    state = target.deployment.state
    emails = email and {member.email for member in members_named(state, email)}
    print_table(
        ["ID", "MEMBER", "SCOPES", "EXPIRES", "NAME", "ONLY"],
        (
            (
                each.id,
                each.email,
                ",".join(each.scopes),
                day_of(each.expires_at),
                each.client,
                ",".join(each.only or ()),
            )
            for each in list_credentials(state, ["token"])
            if not emails or each.email in emails
        ),
    )


@token.command("revoke")
@click.argument("token_id", metavar="ID")
@with_target
def revoke_token(target: Target, token_id: str) -> None:
    """End a token, given its id or the token itself."""
    state = target.deployment.state
    if verified := look_up(state, token_id, ["token"]):
        token_id = verified.credential.id
    matching = [each for each in list_credentials(state, ["token"]) if each.id == token_id]
    if not matching:
        raise invalid("id", "No working token has that id.", "See the ids with `tablegate token list`.")
    with target.logged("token.revoke") as call:
        admitting.revoke_tokens(call, matching)
    click.echo(f"Revoked {token_id}.")
