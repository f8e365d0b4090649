"""A ClickHouse server as a command reaches it."""

from functools import partial

import click

from tablegate.stores.clickhouse import Engine


def awake_engine(url: str) -> Engine:
    engine = Engine.over_http(lambda: url, lambda: url, partial(click.echo, err=True))
    engine.wake()
    return engine
