"""Taking values from one of a column's types to another, when an undo meets a retype."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tablegate.cells.base import Stored
from tablegate.tables.columns.converting import Conversion, convert
from tablegate.tables.model.gate import Table
from tablegate.tables.undo.earlier import column_before
from tablegate.tools.call import Call


class Carried(NamedTuple):
    ids: list[int]
    is_archived: bool
    stored: Stored | None
    fits: bool
    # Whether it takes the place of a value that the retype had lost.
    covers_loss: bool


def carried(
    call: Call, table: Table, conversion: Conversion, values: str, revision: int, among: str
) -> Iterator[Carried]:
    """`values` gives records' `id` and `value` in the source's type.

    Where that is just what a retype made of the target's cell before `revision`, that cell comes back as it was.
    """
    earlier = column_before(table, conversion.target, revision, among)
    found = call.read(
        f"""SELECT archived, value, held, groupArray(id) FROM ({earlier}) AS earlier JOIN ({values}) AS given USING id
            GROUP BY archived, value, held"""
    )
    for is_archived in (False, True):
        groups = [group[1:] for group in found if group[0] == is_archived]
        there = convert(call, table, conversion, [value[0] for value, _, _ in groups], is_archived)
        back = convert(call, table, Conversion(*conversion[::-1]), [held[0] for _, held, _ in groups], is_archived)
        for (value, held, ids), (stored, fits), (made, was_whole) in zip(groups, there, back, strict=True):
            if made == _stored(value):
                yield Carried(ids, is_archived, _stored(held), True, False)
            else:
                yield Carried(ids, is_archived, stored, fits, not was_whole)


def _stored(value: list[Any]) -> Stored | None:
    return float(value[1]) if isinstance(value[1], int) else value[1]
