"""Texts, tables and times for the terminal."""

import time
from collections.abc import Iterable, Sequence

import click


def printable(text: str) -> str:
    """A name that a client chose must not be able to move the cursor."""
    return "".join(filter(str.isprintable, text))


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [[printable(str(cell)) for cell in row] for row in (heading, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def day_of(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(moment))
