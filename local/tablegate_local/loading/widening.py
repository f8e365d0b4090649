"""The types that a dataset's columns need for a file that has outgrown them: with gaps, or with more decimals."""

from pathlib import Path

from tablegate.reading.files import Progress, Request
from tablegate.reading.hints import Hints
from tablegate_local.loading.column_types import ColumnType, column_type
from tablegate_local.loading.filling import Wanted, open_file, read_rows

_NUMBERS = {"integer", "decimal", "float"}


def widened(declared: dict[str, str], path: Path, hints: Hints, progress: Progress) -> dict[str, str]:
    """A column never becomes another kind of thing, such as text for a typing mistake."""
    kinds = {name: column_type(text, name) for name, text in declared.items()}
    with open_file(path, Request(hints, declared, progress=progress)) as file:
        wanted = {
            name: Wanted(key, None) for name in declared if (key := file.find(name)) and kinds[name].family != "text"
        }
        found = read_rows(file, wanted, hints, progress).columns if wanted else {}
    return declared | {name: typed.kind.text for name, typed in found.items() if _is_alike(typed.kind, kinds[name])}


def _is_alike(one: ColumnType, other: ColumnType) -> bool:
    return one.family == other.family or {one.family, other.family} <= _NUMBERS
