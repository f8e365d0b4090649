"""What the reader of each container gives, and the faults that all of them can meet."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from tablegate.errors import Refusal
from tablegate.reading.header import Record
from tablegate.reading.hints import bad_file

MOST_UNPACKED_BYTES = 256 * 2**20
MOST_CELLS = 20_000_000


class Sheet(NamedTuple):
    # In order and all as wide, from the first column that holds anything. Empty ones may be missing.
    rows: Callable[[], Iterable[Record]] = tuple
    height: int = 0
    # It stops the file only if this is the sheet that is chosen.
    fault: Refusal | None = None


class Book(NamedTuple):
    # Whether each worksheet is visible, by its name.
    sheets: dict[str, bool]
    load: Callable[[str], Sheet]


@contextmanager
def refusing_damage() -> Iterator[None]:
    """A parser that meets nonsense fails in any way at all, and one in Rust with a panic, which is no Exception."""
    try:
        yield
    except (Refusal, MemoryError):
        raise
    except BaseException as error:
        if isinstance(error, Exception) or type(error).__name__ == "PanicException":
            raise damaged() from error
        raise


def damaged() -> Refusal:
    return bad_file("The file is no workbook, or it is damaged.", "Unpack it, or save it again as .xlsx.")


def has_password() -> Refusal:
    return bad_file("The workbook has a password.", "Save a copy without one.")


def limit_bytes(count: int) -> None:
    if count > MOST_UNPACKED_BYTES:
        message = f"The workbook unpacks to more than {MOST_UNPACKED_BYTES // 2**20} MiB."
        raise bad_file(message, "Save the sheet on its own, or as CSV.")


def too_many_cells() -> Refusal:
    message = f"The sheet's used area is over {MOST_CELLS:,} cells."
    return bad_file(message, "Delete any stray cell far below or beside the table, or save it as CSV.")


def out_of_range(line: int) -> Refusal:
    return bad_file(f"Line {line} has a date or a time that is out of all range.", "Mend or empty it.")


def never_calculated(line: int, place: int) -> Refusal:
    message = f"The formula in {_letters(place)}{line} has never been calculated, so the file has no value for it."
    return bad_file(message, "Open the workbook in a spreadsheet, recalculate all of it, and save it.")


def _letters(place: int) -> str:
    return "" if place < 0 else _letters(place // 26 - 1) + chr(ord("A") + place % 26)
