import click

from tablegate.access.credentials import DAY, TOKEN_DAYS, issue, list_credentials, revoke, verify
from tablegate.access.members import require_member
from tablegate.errors import invalid
from tablegate_local.printing import day_of, print_table
from tablegate_local.target import Target, with_target


@click.group()
def token() -> None:
    """Create, list and revoke bearer tokens."""


@token.command()
@click.argument("email")
@click.option("--scopes", default="read", show_default=True, help="Any of read,write,create.")
@click.option("--days", type=click.IntRange(1, 3650), default=TOKEN_DAYS, show_default=True, help="Until it expires.")
@click.option("--name", default="", help="The client that will use it, as the Activity Feed shows it.")
@with_target
def create(target: Target, email: str, scopes: str, days: int, name: str) -> None:
    """Print a new token. It is shown only this once."""
    state = target.deployment.state
    click.echo(issue(state, require_member(state, email), "token", scopes.split(","), days * DAY, client=name[:60]))


@token.command("list")
@click.argument("email", required=False)
@with_target
def list_tokens(target: Target, email: str | None) -> None:
    """List the tokens that still work, of one member or of all."""
    state = target.deployment.state
    tokens = list_credentials(state, ["token"], require_member(state, email).email if email else None)
    print_table(
        ["ID", "MEMBER", "SCOPES", "EXPIRES", "NAME"],
        ((each.id, each.email, ",".join(each.scopes), day_of(each.expires_at), each.client) for each in tokens),
    )


@token.command("revoke")
@click.argument("token_id", metavar="ID")
@with_target
def revoke_token(target: Target, token_id: str) -> None:
    """End a token, given its id or the token itself."""
    state = target.deployment.state
    if verified := verify(state, token_id, ["token"]):
        token_id = verified.credential.id
    matching = [each for each in list_credentials(state, ["token"]) if each.id == token_id]
    if not matching:
        raise invalid("id", "No working token has that id.", "See the ids with `tablegate token list`.")
    revoke(state, matching)
    click.echo(f"Revoked {token_id}.")
