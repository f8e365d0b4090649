"""What a load tells its operator on the way."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from tablegate_local.printing import printable

# Without a terminal, only a file this large takes long enough for lines of progress to be of use.
_QUIET_BYTES = 2**20


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"Note: {printable(note)}", err=True)


@contextmanager
def progress_of(file: Path) -> Iterator[Callable[[str, float], None]]:
    """On standard error: one line that is redrawn in a terminal, and a line for each quarter elsewhere."""
    is_terminal, is_large = sys.stderr.isatty(), file.stat().st_size > _QUIET_BYTES
    reported: set[tuple[str, int]] = set()

    def report(step: str, done: float) -> None:
        if is_terminal:
            click.echo(f"\r{step:<8} [{'#' * int(done * 30):<30}] {done:4.0%}", nl=False, err=True)
        elif is_large and (step, int(done * 4)) not in reported:
            reported.add((step, int(done * 4)))
            click.echo(f"{step} {done:.0%}", err=True)

    try:
        yield report
    finally:
        if is_terminal:
            click.echo("\r\033[K", nl=False, err=True)
