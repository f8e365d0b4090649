import codecs
import json
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from tablegate.errors import counted
from tablegate.reading.hints import Hints
from tablegate_local.printing import print_table
from tablegate_local.progress import print_notes, progress_of
from tablegate_local.target import Target, with_existing_target, with_target

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}


def _known_encoding(_context: object, _option: object, name: str | None) -> str | None:
    try:
        return name and b"    ".decode(name) and codecs.lookup(name).name
    except (LookupError, UnicodeError):
        raise click.BadParameter(f"{name} is not an encoding. Give one such as cp1252.") from None


def _with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Call the command with `hints`, and with `types` from each column to its type."""
    line = click.IntRange(1)

    @click.option("--type", "types", multiple=True, metavar="COLUMN=TYPE", help="A column's ClickHouse type.")
    @click.option(
        "--dates", type=click.Choice(["dmy", "mdy", "ymd"], case_sensitive=False), help="The order of 01/02/24."
    )
    @click.option("--encoding", callback=_known_encoding, metavar="NAME", help="Of a file that isn't Unicode.")
    @click.option("--sheet", metavar="NAME", help="Of a workbook with several.")
    @click.option("--decimal", type=click.Choice(["point", "comma"], case_sensitive=False), help="The decimal mark.")
    @click.option("--null", multiple=True, metavar="TEXT", help="A text that stands for an empty cell, such as n/a.")
    @click.option("--separator", type=click.Choice(list(_SEPARATORS)), help="Default: detected.")
    @click.option("--header-line", type=line, metavar="N", help="The line with the column names. Default: detected.")
    @click.option("--skip-line", type=line, multiple=True, metavar="N", help="A line to leave out.")
    @click.option("--keep-totals", is_flag=True, help="Load rows that look like totals.")
    @wraps(command)
    def run(target: Target, types: tuple[str, ...], **arguments: Any) -> None:
        hints = Hints(
            separator=_SEPARATORS.get(arguments.pop("separator")),
            skip_lines=frozenset(arguments.pop("skip_line")),
            nulls=frozenset(arguments.pop("null")),
            **{
                name: arguments.pop(name)
                for name in ("dates", "decimal", "encoding", "sheet", "header_line", "keep_totals")
            },
        )
        pairs = [each.rpartition("=") for each in types]
        if not all(column and kind for column, _, kind in pairs):
            raise click.BadParameter("write it as COLUMN=TYPE, such as zip=String.", param_hint="--type")
        command(target, hints=hints, types={column.strip(): kind.strip() for column, _, kind in pairs}, **arguments)

    return run


@click.group()
def dataset() -> None:
    """Declare datasets, and load CSV, TSV, Excel, JSON Lines or Parquet into them."""


@dataset.command()
@click.argument("name", required=False)
@click.argument("file", type=_FILE, required=False)
@click.option("--database", metavar="DB", help="Every table of a ClickHouse database, in place of NAME and FILE.")
@click.option("--source", metavar="DB.TABLE", help="A backing table that ClickHouse has, in place of FILE.")
@click.option("--columns", metavar="A,B", default="", help="The columns that assistants may read.")
@click.option("--all-columns", is_flag=True, help="Let assistants read every column.")
@click.option("--description", help="What assistants are told that it holds.")
@click.option("--daily-rows", type=click.IntRange(0), metavar="ROWS", help="A member's quota. Default: unmetered.")
@with_target
@_with_reading_options
def add(
    target: Target,
    name: str | None,
    file: Path | None,
    database: str | None,
    source: str | None,
    columns: str,
    all_columns: bool,
    types: dict[str, str],
    hints: Hints,
    **settings: Any,
) -> None:
    """Declare a dataset from a file, which is loaded, or from what ClickHouse already has."""
    from tablegate_local.loading.adding import Declaration, add_from_file, add_from_source

    if columns and all_columns:
        raise click.UsageError("Give --columns or --all-columns, not both.")
    settings = {key: value for key, value in settings.items() if value is not None}
    if database:
        if name or source or types or hints != Hints() or "description" in settings or not all_columns:
            raise click.UsageError("--database goes with --all-columns, and takes no other choice but --daily-rows.")
        return _add_database(target, database, settings)
    if not name:
        raise click.UsageError("Give the dataset a NAME, or declare a whole --database.")
    exposed = None if all_columns else [each.strip() for each in columns.split(",") if each.strip()]
    declaration = Declaration(name, exposed, settings)
    if file and not source:
        with target.turn(), progress_of(file) as progress:
            rows = add_from_file(target, declaration, file, types, hints, progress)
        click.echo(f"Added {name}, with {counted(rows.count, 'row')}.")
        print_table(["COLUMN", "TYPE"], rows.types.items())
        print_notes(rows.notes)
    elif source and not file:
        if types or hints != Hints():
            raise click.UsageError("With --source, the table has its own types, and no file is read.")
        declared = add_from_source(target, declaration, source)
        click.echo(f"Added {name}, which reads {source}.")
        print_table(["COLUMN", "TYPE"], declared.items())
    else:
        raise click.UsageError("Give either a FILE or --source DB.TABLE.")
    own, *others = target.deployment.config.tools_for(name)
    return _say_when(target, "offer", f"it as the tool {own}" + "".join(f", and in {each}" for each in others))


def _add_database(target: Target, database: str, settings: dict[str, Any]) -> None:
    from tablegate_local.loading.databases import add_database

    entries, skipped = add_database(target, database, settings)
    click.echo(f"Added {counted(len(entries), 'dataset')}.")
    print_notes([f"{table} is left out: {reason}." for table, reason in skipped.items()])
    if entries:
        print_table(
            ["DATASET", "SOURCE", "COLUMNS"],
            [(name, each["source"], len(each["columns"])) for name, each in entries.items()],
        )
        _say_when(target, "offer", "them in run_query")


def _say_when(target: Target, verb: str, what: str) -> None:
    serving = target.folder and target.folder.serving()
    if target.stack:
        granting = f"Run `tablegate setup --stack {target.stack} --create-users` for the grants"
        click.echo(f"{granting}, and deploy the stack again to {verb} {what}.")
    elif not serving:
        click.echo(f"Start `tablegate serve` to {verb} {what}.")
    elif serving.config_path != target.config_path.resolve():
        click.echo(f"This changed {target.config_path}, but `serve` runs on {serving.config_path}. See --config.")
    else:
        click.echo(f"`tablegate serve` now {verb}s {what}.")


@dataset.command()
@click.argument("name")
@with_existing_target
def remove(target: Target, name: str) -> None:
    """Withdraw a dataset. Its rows stay where they are."""
    from tablegate_local.loading.config_file import editing, removing

    with editing(target.config_path, removing("datasets", name)) as save:
        save()
    removed = target.deployment.config.datasets[name]
    source = ".".join(removed.location)
    click.echo(f"Removed {name}. Its rows stay in {source}, which `tablegate dataset add --source` declares again.")
    if rules := removed.model_dump(include={"readers", "row_filter", "daily_rows"}, exclude_none=True):
        click.echo(f"It would then lack these rules, until you put them back: {json.dumps(rules)}")
    if target.stack or (target.folder and target.folder.serving()):
        _say_when(target, "withhold", "it")


@dataset.command()
@click.argument("name")
@click.argument("file", type=_FILE)
@click.option("--replace", is_flag=True, help="Replace the dataset's rows, instead of adding to them.")
@click.option("--again", is_flag=True, help="Add the rows of a file that has been loaded before.")
@with_target
@_with_reading_options
def load(
    target: Target, name: str, file: Path, replace: bool, again: bool, types: dict[str, str], hints: Hints
) -> None:
    """Load a file into a dataset: all of it, or none."""
    from tablegate_local.loading.reloading import load_file

    with target.turn(), progress_of(file) as progress:
        rows = load_file(
            target.deployment, name, file, "replace" if replace else "again" if again else "add", types, hints, progress
        )
    click.echo(
        f"{name} now has {counted(rows.count, 'row')}." if replace else f"Added {counted(rows.count, 'row')} to {name}."
    )
    print_notes(rows.notes)


@dataset.command("list")
@with_target
def list_datasets(target: Target) -> None:
    """List the declared datasets."""
    config = target.deployment.config
    rows = [
        (
            name,
            ", ".join(config.tools_for(name)) or "none",
            ".".join(each.location),
            "unmetered" if each.daily_rows is None else each.daily_rows,
            ", ".join(each.columns),
        )
        for name, each in config.datasets.items()
    ]
    print_table(["DATASET", "TOOL", "SOURCE", "DAILY ROWS", "COLUMNS"], rows)
