"""The files that `serve` is given. Each becomes a dataset once, which from then on follows it."""

import re
import shlex
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from tablegate.config import OWN_DATABASE, listed_name, usual_tool
from tablegate.errors import Refusal, counted
from tablegate.reading.files import Progress, Request
from tablegate.reading.hints import Hints
from tablegate.reading.names import name_key
from tablegate.tools.catalogue import Catalogue
from tablegate_local.loading.adding import Declaration, add_from_file
from tablegate_local.loading.config_file import edited, editing, retyping
from tablegate_local.loading.filling import Rows, open_file
from tablegate_local.loading.provenance import Identity, Origin, holds_only, tables_from
from tablegate_local.loading.reloading import load_file
from tablegate_local.loading.staging import columns_of, select
from tablegate_local.loading.widening import widened
from tablegate_local.target import Target


class Outcome(NamedTuple):
    sentence: str
    # The dataset that shows the file, if one does.
    name: str | None = None
    notes: tuple[str, ...] = ()


def take_file(target: Target, path: Path, progress: Progress) -> Iterator[Outcome]:
    with target.deployment.engine.operator() as client:
        known = tables_from(client, identity := Identity.of(path))
    for table, origin in known.items():
        yield _follow(target, path, table, origin, origin.content == identity.content, progress)
    if not known:
        yield from _add(target, path, progress)
    elif any(origin.hints.sheet for origin in known.values()):
        yield from (
            _left_out(target, path, each) for each in _sheets(path) if each not in {its.sheet for its in known.values()}
        )


def _sheets(path: Path) -> list[str]:
    """Those that hold anything."""
    try:
        with open_file(path, Request(Hints())) as file:
            return list(file.source.sheets[:1])
    except Refusal as refusal:
        return list(refusal.details.get("sheets", ()))


def _left_out(target: Target, path: Path, sheet: str, reason: str = "") -> Outcome:
    command = _command("add", _free_name(target, f"{path.stem} {sheet}"), path, "--all-columns", "--sheet", sheet)
    return Outcome(f"{_called(path, sheet)} is left out. {reason} {command} adds it.".replace("  ", " "))


def _add(target: Target, path: Path, progress: Progress) -> Iterator[Outcome]:
    def add(sheet: str | None) -> Outcome:
        name = _free_name(target, f"{path.stem} {sheet or ''}")
        rows = add_from_file(target, Declaration(name, None, {}), path, {}, Hints(sheet=sheet), progress)
        return Outcome(
            f"Added {_called(path, sheet)} as {name}, with {counted(rows.count, 'row')}.", name, tuple(rows.notes)
        )

    try:
        yield add(None)
        return
    except Refusal as refusal:
        if not (sheets := refusal.details.get("sheets")):
            raise _naming(
                path, refusal, _command("add", _free_name(target, path.stem), path, "--all-columns")
            ) from None
    for sheet in sheets:
        try:
            yield add(sheet)
        except Refusal as refusal:
            yield _left_out(target, path, sheet, refusal.message)


def _follow(target: Target, path: Path, table: str, origin: Origin, is_same: bool, progress: Progress) -> Outcome:
    datasets, called = target.deployment.config.datasets, _called(path, origin.hints.sheet)
    names = [name for name in datasets if datasets[name].location == (OWN_DATABASE, table)]
    if not names:
        return Outcome(f"{called} was withdrawn, and stays so. {_command('add', table, '--source', table)} offers it.")
    name = names[0]
    with target.deployment.engine.operator() as client:
        is_alone, has = holds_only(client, table, origin), columns_of(client, OWN_DATABASE, table)
    if is_same and (not is_alone or all(datasets[each].columns.items() <= has.items() for each in names)):
        return Outcome(
            f"{called} is {name} already." if is_alone else f"{called} has been loaded into {name} before.", name
        )
    sheet = ["--sheet", origin.hints.sheet] if origin.hints.sheet else []
    kept, replacing = f"{name} keeps its old rows", _command("load", name, path, "--replace", *sheet)
    if not is_alone or origin.has_skipped_lines:
        reason = "some of its lines were left out" if is_alone else f"{name} holds other rows too"
        return Outcome(f"{called} has changed, but {reason}, so {kept}. {replacing} replaces them all.", name)
    try:
        rows = _reload(target, name, path, origin.hints, progress, may_widen=len(names) == 1)
    except Refusal as refusal:
        fault = _naming(path, refusal, replacing)
        return Outcome(f"{called} has changed, but {kept}. {fault.message} {fault.remedy}", name)
    return Outcome(f"Reloaded {name} from {called}, with {counted(rows.count, 'row')}.", name, tuple(rows.notes))


def _reload(target: Target, name: str, path: Path, hints: Hints, progress: Progress, may_widen: bool) -> Rows:
    deployment, declared = target.deployment, target.deployment.config.datasets[name].columns
    try:
        return load_file(deployment, name, path, "replace", {}, hints, progress)
    except Refusal as refusal:
        may_widen = may_widen and refusal.code != "disk_full"
        if not may_widen or (wider := widened(declared, path, hints, progress)) == declared:
            raise
    edit = retyping(name, wider)
    widened_deployment = replace(deployment, config=edited(target.config_path, edit)[1])
    # The new file is written first, so that the table never has types that the configuration can't be given.
    with editing(target.config_path, edit) as save:
        rows = load_file(widened_deployment, name, path, "replace", {}, hints, progress)
        deployment.config = save()
    rows.notes.extend(f"{column} is now {kind}." for column, kind in wider.items() if kind != declared[column])
    return rows


def _free_name(target: Target, words: str) -> str:
    latin = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode()
    stem = re.sub("^(?=[0-9])", "data_", name_key(latin))[:50] or "data"
    with target.deployment.engine.operator() as client:
        taken = {
            name for (name,) in select(client, f"SELECT name FROM system.tables WHERE database = '{OWN_DATABASE}'")
        }
    config = target.deployment.config
    taken |= {
        *config.datasets,
        *(each.location[1] for each in config.datasets.values() if each.location[0] == OWN_DATABASE),
    }
    tools = {tool.listed_name for tool in Catalogue(config).tools}
    names = chain([stem], (f"{stem}_{number}" for number in count(2)))
    return next(
        name for name in names if name not in map(str.lower, taken) and listed_name(usual_tool(name)) not in tools
    )


def _called(path: Path, sheet: str | None) -> str:
    return f"{path.name} ({sheet})" if sheet else path.name


def _command(*words: object) -> str:
    return f"`tablegate dataset {shlex.join(map(str, words))}`"


def _naming(path: Path, refusal: Refusal, command: str) -> Refusal:
    where = f" That is an option of {command}." * ("--" in refusal.remedy)
    return Refusal(refusal.code, f"{path}: {refusal.message}", refusal.remedy + where)
