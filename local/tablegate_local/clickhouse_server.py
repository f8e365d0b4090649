"""A ClickHouse server as a command reaches it."""

from functools import partial

import click

from tablegate.errors import Refusal
from tablegate.stores.clickhouse import Engine
from tablegate.stores.engine_errors import EngineError


def server_engine(url: str) -> Engine:
    return Engine.over_http(lambda: url, lambda: url, partial(click.echo, err=True))


def awake_engine(url: str) -> Engine:
    engine = server_engine(url)
    engine.wake()
    return engine


def folders_engine(url: str) -> Engine:
    engine = awake_engine(url)
    if serves_a_stack(engine):
        engine.close()
        message = "TABLEGATE_CLICKHOUSE_URL names a stack's ClickHouse, whose datasets a data folder could overwrite."
        raise Refusal("unavailable", message, "Add --stack NAME, or unset the variable.")
    return engine


def serves_a_stack(engine: Engine) -> bool:
    """As far as this user may know."""
    try:
        with engine.operator() as client:
            return bool(client.command("SELECT count() FROM system.users WHERE name = 'tablegate_table_writer'"))
    except EngineError as error:
        if error.is_denied:
            return False
        raise


def admits(url: str) -> bool:
    """Whether the server takes the URL's user and password."""
    try:
        awake_engine(url).close()
    except EngineError as error:
        if error.is_wrong_password:
            return False
        raise
    return True
