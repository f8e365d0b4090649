"""The files that `serve` is given. Each becomes a dataset once, which from then on follows it."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from tablegate.config import OWN_DATABASE, listed_name
from tablegate.errors import Refusal
from tablegate.reading.files import Progress
from tablegate.reading.hints import Hints
from tablegate.reading.names import name_key
from tablegate.tools.catalogue import Catalogue
from tablegate_local.loading.adding import Declaration, add_from_file
from tablegate_local.loading.provenance import Origin, file_mark, holds_only, tables_from
from tablegate_local.loading.reloading import load_file
from tablegate_local.loading.staging import columns_of, select
from tablegate_local.target import Target


class Outcome(NamedTuple):
    sentence: str
    # The dataset that shows the file, if one does.
    name: str | None = None
    notes: tuple[str, ...] = ()


def take_file(target: Target, path: Path, progress: Progress) -> Iterator[Outcome]:
    with target.deployment.engine.operator() as client:
        known = tables_from(client, path)
    for table, origin in known.items():
        yield _follow(target, path, table, origin, progress)
    if not known:
        yield from _add(target, path, progress)


def _add(target: Target, path: Path, progress: Progress) -> Iterator[Outcome]:
    def add(sheet: str | None) -> Outcome:
        name = _free_name(target, f"{path.stem} {sheet or ''}")
        rows = add_from_file(target, Declaration(name, None, {}), path, {}, Hints(sheet=sheet), progress)
        return Outcome(f"Added {_called(path, sheet)} as {name}, with {rows.count:,} rows.", name, tuple(rows.notes))

    try:
        yield add(None)
        return
    except Refusal as refusal:
        if not (sheets := refusal.details.get("sheets")):
            raise _naming(path, refusal, f"dataset add {_free_name(target, path.stem)} {path} --all-columns") from None
    for sheet in sheets:
        try:
            yield add(sheet)
        except Refusal as refusal:
            yield Outcome(f"Left out {_called(path, sheet)}: {refusal.message} `tablegate dataset add` takes --sheet.")


def _follow(target: Target, path: Path, table: str, origin: Origin, progress: Progress) -> Outcome:
    datasets, hints = target.deployment.config.datasets, origin.hints
    called, names = (
        _called(path, hints.sheet),
        [name for name in datasets if datasets[name].location == (OWN_DATABASE, table)],
    )
    if not names:
        return Outcome(
            f"{called} was withdrawn, and stays so. `tablegate dataset add NAME --source {table}` offers it."
        )
    name = names[0]
    with target.deployment.engine.operator() as client:
        is_alone, has = holds_only(client, table, origin), columns_of(client, OWN_DATABASE, table)
    is_same = file_mark(path, hints.sheet or "") == origin.mark
    if is_same and (not is_alone or all(datasets[each].columns.items() <= has.items() for each in names)):
        return Outcome(f"{called} is {name} already.", name)
    if not is_alone:
        how = f"`tablegate dataset load {name} {path}` adds its rows, or with --replace puts them in place of all"
        return Outcome(f"{called} has changed, but {name} holds other rows too, so it is left as it was. {how}.", name)
    try:
        rows = load_file(target.deployment, name, path, "replace", {}, hints, progress)
    except Refusal as refusal:
        raise _naming(path, refusal, f"dataset load {name} {path} --replace") from None
    return Outcome(f"Reloaded {name} from {called}, with {rows.count:,} rows.", name, tuple(rows.notes))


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
        name for name in names if name not in map(str.lower, taken) and listed_name(f"{name}.query") not in tools
    )


def _called(path: Path, sheet: str | None) -> str:
    return f"{path.name} ({sheet})" if sheet else path.name


def _naming(path: Path, refusal: Refusal, command: str) -> Refusal:
    where = f" That is an option of `tablegate {command}`." * ("--" in refusal.remedy)
    return Refusal(refusal.code, f"{path}: {refusal.message}", refusal.remedy + where)
