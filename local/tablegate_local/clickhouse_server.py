"""A ClickHouse server as a command reaches it."""

from functools import partial

import click

from tablegate.stores.clickhouse import Engine


def server_engine(url: str) -> Engine:
    return Engine.over_http(lambda: url, lambda: url, partial(click.echo, err=True))


def awake_engine(url: str) -> Engine:
    engine = server_engine(url)
    engine.wake()
    return engine
