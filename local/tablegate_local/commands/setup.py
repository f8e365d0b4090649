import os
from functools import partial
from urllib.parse import urlsplit

import click

from tablegate.access.credentials import login_link
from tablegate.access.members import current_members, make_admin
from tablegate_local.target import Target, with_target

# Standard output holds the SQL alone, so that it can be piped to a ClickHouse client.
_say = partial(click.echo, err=True)


@click.command()
@click.option("--admin", metavar="EMAIL", help="The first admin. Needed until there is one.")
@click.option("--create-users", is_flag=True, help="Run the printed statements too.")
@click.option("--take-over", is_flag=True, help="Go on though another stack seems to use the server.")
@with_target
def setup(target: Target, admin: str | None, create_users: bool, take_over: bool) -> None:
    """Make a stack's ClickHouse tables, print its users' grants and add its first admin. Safe to run again."""
    from tablegate.tables.upkeep.installing import ROWS, create_layout
    from tablegate_local.clickhouse_server import admits, serves_a_stack
    from tablegate_local.clickhouse_users import stack_users
    from tablegate_local.stack import stack_outputs
    from tablegate_local.user_pool import invited_emails, send_invitation

    name, deployment = target.require_stack(), target.deployment
    if admin is None and not any(member.role == "admin" for member in current_members(deployment.state)):
        raise click.UsageError("The stack has no admin yet. Add --admin EMAIL.")
    outputs = stack_outputs(name)
    users, engine = stack_users(outputs, deployment.config), deployment.engine
    if not take_over and serves_a_stack(engine) and not admits(users.table_writer.url):
        raise click.ClickException(
            "This ClickHouse has Tablegate's users with other passwords, so another stack may use it. Two stacks would "
            "share their datasets and lock each other out. Use another server, or if this one is free, add --take-over."
        )
    create_layout(engine)
    _say(f"ClickHouse has the table {ROWS}.")
    if urlsplit(os.environ["TABLEGATE_CLICKHOUSE_URL"]).hostname != urlsplit(outputs["ClickHouseUrl"]).hostname:
        _say(f"Note: the functions use {outputs['ClickHouseUrl']}, and TABLEGATE_CLICKHOUSE_URL names another host.")

    statements = [each for user in users for each in user.statements()]
    _say("The functions' users:" if create_users else "Run these in ClickHouse, or add --create-users:")
    for statement in statements:
        click.echo(f"{statement};")
    if create_users:
        with engine.operator() as client:
            for statement in statements:
                client.command(statement)
        _say("ClickHouse has these users now.")

    _say(f"MCP URL: {deployment.mcp_url}")
    if admin is not None:
        member = make_admin(deployment.state, admin)
        _say(f"Admin:   {member.email}")
        _say(f"Sign in: {login_link(deployment.state, member, deployment.public_url)}")
        if (pool := outputs.get("UserPoolId")) and member.email not in invited_emails(pool):
            send_invitation(pool, member.email)
            _say("That link works once. Cognito is emailing a password for later sign-ins.")
    _say(f"Now run `tablegate doctor --stack {name}`, which tries the stack from end to end.")
