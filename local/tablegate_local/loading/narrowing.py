"""A restored configuration, less what a later one has withdrawn. Its comments and layout are kept."""

from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

import tomlkit
from tomlkit.exceptions import TOMLKitError

from tablegate.access.withdrawing import Withdrawal
from tablegate.config import CUT_TYPES, Config, Container, Database, Dataset, Readers
from tablegate.config_loading import load_config, parse_config
from tablegate.errors import Refusal
from tablegate_local.loading.config_file import editing

T = TypeVar("T")


def withdrawn_from(then: Config, later: Config) -> list[Withdrawal]:
    # A row filter can quote a value, which the log must not hold.
    return [
        Withdrawal("configuration", ".".join(keys), "removed" if value is None else "narrowed")
        for keys, value in _changes(then.model_dump(), allowed_by_both(then, later).model_dump())
    ]


def narrow_config(path: Path, later: Config) -> list[Withdrawal]:
    then = load_config(path)
    wanted = allowed_by_both(then, later)

    def edit(_: Path, document: tomlkit.TOMLDocument) -> str:
        # tomlkit can't edit every layout, such as dotted keys. The meaning matters more than the comments.
        with suppress(TOMLKitError, Refusal, KeyError):
            for (*parents, key), value in _changes(then.model_dump(), wanted.model_dump()):
                table: Any = reduce(lambda within, name: within.setdefault(name, {}), parents, document)
                table.pop(key) if value is None else table.update({key: value})
            if parse_config(document.as_string()) == wanted:
                return document.as_string()
        return tomlkit.dumps(wanted.model_dump(exclude_defaults=True))

    if withdrawals := withdrawn_from(then, later):
        with editing(path, edit) as save:
            save()
    return withdrawals


def allowed_by_both(then: Config, now: Config) -> Config:
    datasets = {name: _dataset(*pair) for name, pair in _in_both(then.datasets, now.datasets, "location").items()}
    return then.model_copy(
        update={
            "allowed_origins": [each for each in then.allowed_origins if each in now.allowed_origins],
            "client_documents": then.client_documents and now.client_documents,
            "daily_write_mib": min(then.daily_write_mib, now.daily_write_mib),
            "datasets": {name: dataset for name, dataset in datasets.items() if dataset.columns},
            "databases": {name: _database(*pair) for name, pair in _in_both(then.databases, now.databases).items()},
        }
    )


def _dataset(then: Dataset, now: Dataset) -> Dataset:
    # Only a text can be cut, so a column that has become one since is left out.
    shown = (name for name in then.columns if name in now.columns)
    columns = {
        name: then.columns[name] for name in shown if name not in now.cut or CUT_TYPES.fullmatch(then.columns[name])
    }
    cuts = {name: _least(then.cut.get(name), now.cut.get(name)) for name in columns}
    filters = list(dict.fromkeys(filter(None, [then.row_filter, now.row_filter])))
    narrowed = then.model_copy(
        update={
            "tool": False if now.tool is False else then.tool,
            "sql": "narrow" if now.sql == "narrow" else then.sql,
            "daily_rows": _least(then.daily_rows, now.daily_rows),
            "readers": _readers(then.readers, now.readers),
            # On lines of their own, since either may end in a comment.
            "row_filter": "({}\n) AND ({}\n)".format(*filters) if filters[1:] else now.row_filter or then.row_filter,
            "cut": {name: length for name, length in cuts.items() if length},
            "notes": {name: note for name, note in then.notes.items() if name in columns},
            "columns": columns,
        }
    )
    is_joinable = then.is_joinable and now.is_joinable
    return narrowed if narrowed.is_joinable == is_joinable else narrowed.model_copy(update={"joinable": is_joinable})


def _database(then: Database, now: Database) -> Database:
    kept = _in_both(then.containers, now.containers, "table_name")
    containers = {name: _container(*pair) for name, pair in kept.items()}
    return then.model_copy(update={"readers": _readers(then.readers, now.readers), "containers": containers})


def _container(then: Container, now: Container) -> Container:
    return then.model_copy(update={"readers": _readers(then.readers, now.readers)})


def _in_both(then: dict[str, T], now: dict[str, T], *same: str) -> dict[str, tuple[T, T]]:
    """An entry that reads something else now is another one under an old name."""
    return {
        name: (entry, now[name])
        for name, entry in then.items()
        if name in now and all(getattr(entry, key) == getattr(now[name], key) for key in same)
    }


def _readers(then: Readers, now: Readers) -> Readers:
    return now if then is None else [name for name in then if now is None or name in now]


def _least(*limits: int | None) -> int | None:
    return min((each for each in limits if each is not None), default=None)


def _changes(before: dict[str, Any], after: dict[str, Any], *place: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each key's path with its new value, or None where it goes."""
    for key in before | after:
        if isinstance(after.get(key), dict):
            yield from _changes(before[key], after[key], *place, key)
        elif before.get(key) != after.get(key):
            yield (*place, key), after.get(key)
