"""What a person can say about a file, where the file itself leaves room for doubt."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from tablegate.errors import Refusal, invalid


@dataclass(frozen=True)
class Hints:
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal["point", "comma"] | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header_line: int | None = None
    skip_lines: frozenset[int] = frozenset()
    keep_totals: bool = False
    # Texts that stand for an empty cell, such as n/a.
    nulls: frozenset[str] = frozenset()

    def option(self, name: str, value: object = "") -> str:
        """How a remedy names a hint. A page overrides this with the labels of its form."""
        return f"--{name} {value}".rstrip()

    def repeated(self, name: str, values: Iterable[object]) -> str:
        return " ".join(self.option(name, each) for each in values)


def bad_file(message: str, remedy: str, **details: object) -> Refusal:
    return invalid("file", message, remedy, **details)
