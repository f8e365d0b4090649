"""The `tablegate` command."""

import errno
import importlib
import os
import pkgutil
import shutil
import sqlite3
from pathlib import Path
from typing import Any

import click

from tablegate import VERSION
from tablegate.errors import Refusal, is_out_of_room, shown
from tablegate.stores.engine_errors import EngineError
from tablegate.stores.state import StateUnavailable
from tablegate_local import commands
from tablegate_local.disk import FLOOR_BYTES, MIB, Disk


class _Commands(click.Group):
    """Each command has a module of its own name, which is imported only when it is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(importlib.import_module(f"tablegate_local.commands.{name}"), name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for argument in args:
            if argument.encode(errors="replace").decode() != argument:
                raise click.UsageError(f"{shown(argument)} is not UTF-8 text.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (Refusal, EngineError, sqlite3.DatabaseError, OSError) as error:
            raise click.ClickException(_in_words(error)) from None


def _in_words(error: Exception) -> str:
    if _is_for_want_of_room(error):
        return (
            f"The disk is full. Free some room and run this again: Tablegate leaves {FLOOR_BYTES // MIB} MiB of the "
            "data folder's disk unused, and also needs room in the temporary folder and wherever it is told to write."
        )
    if isinstance(error, StateUnavailable) and isinstance(error.__cause__, sqlite3.Error):
        error = error.__cause__
    if isinstance(error, Refusal):
        return f"{error.message} {error.remedy}"
    if isinstance(error, EngineError):
        return error.for_operator
    if isinstance(error, OSError):
        return ": ".join(map(str, filter(None, [error.filename, error.strerror or error])))
    if _sqlite_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return f"The folder's state.sqlite is damaged: {error}. Restore a backup."
    return f"The folder's state.sqlite can't be used just now: {error}."


def _is_for_want_of_room(error: Exception) -> bool:
    if isinstance(error, Refusal):
        return error.code == "disk_full"
    if isinstance(error, EngineError):
        return error.is_out_of_room
    # tempfile passes over each folder that it can't write in, without saying why.
    if "No usable temporary directory" in str(error):
        return Disk(Path("/tmp")).is_full
    # copytree keeps only the text of each failure.
    is_told = isinstance(error, shutil.Error) and os.strerror(errno.ENOSPC) in str(error)
    return is_told or is_out_of_room(error) or _sqlite_code(error) == sqlite3.SQLITE_FULL


def _sqlite_code(error: Exception) -> int:
    """Without the detail in its upper bytes."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@click.group(cls=_Commands)
@click.version_option(VERSION)
def main() -> None:
    """Let AI assistants work with your organisation's data, under rules."""
