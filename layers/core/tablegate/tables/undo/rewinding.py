"""Putting cells back: in one block where they fit, and otherwise in steps."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Protocol

from tablegate.tables.model.edits import difference
from tablegate.tables.model.gate import Table
from tablegate.tables.model.structure import Structure
from tablegate.tables.rows.links import count_links_to
from tablegate.tables.storage.journal import Head
from tablegate.tables.storage.layout import ARCHIVED_SLOT, ROW_BYTES
from tablegate.tables.storage.patches import Patches, rows_now
from tablegate.tables.storage.steps import SECONDS_FOR_A_STEP, Steps
from tablegate.tables.storage.turns import Turn, Write
from tablegate.tables.storage.unfiltered import past
from tablegate.tools.call import Call

STEP_BYTES = 128 * 2**20
STEP_ROWS = 100_000
MOST_LISTED = 100
# What the engine takes for a cell while it sorts them out.
_BYTES_A_CELL = 100
_ALL = "true"


@dataclass
class Tally:
    rows: int = 0
    cells: int = 0
    archived: int = 0
    unarchived: int = 0
    slots: list[int] = field(default_factory=list)
    size: int = 0
    # By table: the links to rows that are archived.
    links: dict[str, int] = field(default_factory=dict)
    # The records of which something is left, a sentence for the first of them, and those left to a person.
    left: int = 0
    sentences: list[str] = field(default_factory=list)
    withheld: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        counts = {name: count + getattr(other, name) for name, count in vars(self).items() if isinstance(count, int)}
        links = {each: self.links.get(each, 0) + other.links.get(each, 0) for each in self.links | other.links}
        slots, sentences = sorted({*self.slots, *other.slots}), [*self.sentences, *other.sentences][:MOST_LISTED]
        return replace(self, **counts, slots=slots, links=links, sentences=sentences)


class Rewind(Protocol):
    call: Call
    table: Table
    # What the table is to have afterwards.
    structure: Structure
    # A condition for the history rows whose old values it may read.
    reads: str

    def plan(self, among: str) -> tuple[Patches, Tally]:
        """For the records that meet a condition on `id`. The tally is only of what it leaves."""


def rewind(turn: Turn, work: Rewind, weight: int) -> tuple[Write[Any], Tally]:
    """The Write still needs its answer and its summary."""
    table, edit = turn.table, difference(turn.table.structure, work.structure)
    structure = replace(work.structure, version=table.structure.version + 1, copy=table.structure.copy)
    write: Write[Any] = Write({}, "", structure=structure if edit else None, facts={"edit": edit, "weight": weight})
    patches, tally = _tallied(work, _ALL) if not turn.head.steps and _fits_one_block(work) else (None, None)
    if tally and not (patches and edit):
        write.patches = patches
    else:
        steps = Steps(turn, weight)
        for among, last_id in _ranges(work, steps.done_to):
            steps.require_time()
            patches, more = _tallied(work, among)
            steps.take(last_id, patches, asdict(Tally(**steps.tally) + more))
        tally, write.structure = Tally(**steps.tally), replace(structure, copy=1 - structure.copy)
        if tally.rows or edit:
            write.facts |= steps.end()
        else:
            steps.give_up()
    write.rows, write.size, write.facts["links"] = tally.rows, tally.size, tally.links
    write.columns = [column.name for column in structure.columns if column.slot in tally.slots]
    write.columns += [(each["after"] or each["before"])["name"] for each in (edit["columns"] if edit else ())]
    return write, tally


def foresee(work: Rewind) -> tuple[Patches | None, Tally, bool]:
    """The first patches, the tally, and whether there was time for all of it."""
    if _fits_one_block(work):
        return *_tallied(work, _ALL), True
    first, tally = None, Tally()
    for among, _ in _ranges(work, 0):
        if first and work.call.seconds_left < SECONDS_FOR_A_STEP:
            return first, tally, False
        patches, more = _tallied(work, among)
        first, tally = first or patches, tally + more
    return first, tally, True


def _tallied(work: Rewind, among: str) -> tuple[Patches | None, Tally]:
    patches, tally = work.plan(among)
    is_moved, archives = f"has(changed, {ARCHIVED_SLOT})", f"mapContains(new_numbers, {ARCHIVED_SLOT})"
    sql = f"""SELECT uniqExact(id), sum(length(changed) - {is_moved}), countIf({is_moved} AND {archives}),
                  countIf({is_moved} AND NOT {archives}), groupUniqArrayArray(changed),
                  sum({ROW_BYTES} + byteSize(new_texts))
              FROM ({patches.select}) WHERE notEmpty(changed)"""
    tally += Tally(*work.call.read(sql)[0])
    if tally.archived:
        tally.links = count_links_to(
            work.call, work.table, f"SELECT id FROM ({patches.select}) WHERE {is_moved} AND {archives}"
        )
    return patches if tally.rows else None, tally


def _fits_one_block(work: Rewind) -> bool:
    touched = f"id IN (SELECT id FROM {past(work.table, work.reads)})"
    [[rows, size]] = work.call.read(f"SELECT uniqExact(id), sum(size) FROM ({_sizes(work, _ALL, touched)})")
    return bool(rows <= STEP_ROWS and size <= STEP_BYTES)


def _ranges(work: Rewind, after: int) -> Iterator[tuple[str, int]]:
    """Conditions that cover every id, each with its last. They come out the same whenever the work goes on."""
    for start in range(after - after % STEP_ROWS, Head.load(work.table.head).next_id - 1, STEP_ROWS):
        window = f"id BETWEEN {start + 1} AND {start + STEP_ROWS}"
        so_far = (
            f"SELECT id, sum(sum(size)) OVER (ORDER BY id) AS total FROM ({_sizes(work, window, window)}) GROUP BY id"
        )
        ends = work.call.read(
            f"SELECT max(id) AS last FROM ({so_far}) GROUP BY intDiv(total, {STEP_BYTES}) ORDER BY last"
        )
        for last in (*(end for (end,) in ends[:-1]), start + STEP_ROWS):
            if last > after:
                yield f"id BETWEEN {after + 1} AND {last}", last
                after = last


def _sizes(work: Rewind, in_history: str, in_present: str) -> str:
    old = f"byteSize(old_texts, old_numbers, old_amounts) + {_BYTES_A_CELL} * if(edits = 1, 1, length(changed))"
    return f"""SELECT id, {old} AS size FROM {past(work.table, f"{work.reads} AND {in_history}")}
               UNION ALL SELECT id, {ROW_BYTES} FROM ({rows_now(work.table, in_present)})"""
