"""What undoing one write would do to a table. Whatever someone wrote later, and hasn't taken back, stays."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from tablegate.cells.base import Stored
from tablegate.cells.column import Column
from tablegate.cells.types import CELL_TYPES
from tablegate.errors import counted
from tablegate.sql.quoting import quote_text
from tablegate.tables.activity.timeline import Past
from tablegate.tables.columns.converting import Conversion, chunks, is_filled
from tablegate.tables.columns.views import views_broken
from tablegate.tables.model.gate import Table
from tablegate.tables.model.structure import Structure
from tablegate.tables.storage import sources
from tablegate.tables.storage.journal import Activity, Head
from tablegate.tables.storage.layout import ARCHIVED_SLOT, BODY_SLOT, id_among
from tablegate.tables.storage.patches import Patches, RowPatch
from tablegate.tables.storage.unfiltered import changes_in_past, past, present
from tablegate.tables.undo.carrying import Carried, carried
from tablegate.tables.undo.earlier import ARCHIVES, as_patches, cells_before, cells_given, only_changes, value_of
from tablegate.tables.undo.merging import Merge
from tablegate.tables.undo.rewinding import MOST_LISTED, Tally
from tablegate.tools.call import Call

_MOST_NAMED = 4
_FEW = 100
_FOR_A_PERSON = "no assistant removes a column or an option"


class Reversal:
    def __init__(
        self, call: Call, table: Table, write: Activity, now: Structure | None = None, gone: Collection[int] = ()
    ) -> None:
        """A preview of several undos gives the structure `now` and the revisions `gone` after the earlier ones."""
        self.call, self.table, self._write, self._now = call, table, write, now or table.structure
        # An edit of format 1 has a weight, but no rows that carry it.
        self.weight = 0 if write.edit else -write.weight
        self._gone, self._past = gone, Past(call, table, write.revision, write)
        self._then = self._past.after(write.revision)
        # What it leaves of the structure, and what else it wants known.
        self.left: list[str] = []
        self.notes: list[str] = []
        self.structure = self._now
        if write.edit:
            merge = Merge(
                self._past.first, self._then, self._now, table.workspace, write.is_partly_undone, self._objection
            )
            self.structure, self.left = merge.structure, merge.left
            self.structure.require_within_limits()
            if self._breaks_views_elsewhere(self.structure.columns):
                self.notes.append("A view of a table that links here needs what this takes back, and stops working.")
        in_use = {column.slot for column in self._now.columns}
        self._returning = [column for column in self.structure.columns if column.slot not in in_use]
        self.reads = f"revision = {write.revision}"
        if self._returning:
            slots = [column.slot for column in self._past.by_slot.values() if self._is_returning(column.id)]
            self.reads = f"({self.reads} OR revision > {write.revision} AND hasAny(changed, {slots}))"

    @property
    def is_left_to_a_person(self) -> bool:
        return any(_FOR_A_PERSON in sentence for sentence in self.left)

    def plan(self, among: str) -> tuple[Patches, Tally]:
        table, revision = self.table, self._write.revision
        touched = f"id IN (SELECT id FROM {past(table, f'{self.reads} AND {among}')})"
        # Each use of a subquery takes the planner a millisecond, and a few ids take none.
        few = [
            record_id
            for (record_id,) in self.call.read(
                f"SELECT DISTINCT id FROM {past(table, f'{self.reads} AND {among}')} LIMIT {_FEW + 1}"
            )
        ]
        among = id_among(few) if len(few) <= _FEW else f"{among} AND {touched}"
        judged, misfits = self._judged(among), []
        given: dict[int, dict[tuple[str, int], Stored | None]] = defaultdict(dict)
        for column, group in (*self._across(judged, among), *self._over(among)):
            for record_id in group.ids:
                if group.fits:
                    given[record_id][CELL_TYPES[column.type].map, column.slot] = group.stored
                elif not self._is_returning(column.id):
                    misfits.append((record_id, column.id))
        cells = [f"SELECT * FROM ({judged}) WHERE fate = 'back'"]
        if self._returning:
            earlier = cells_before(table, revision, among, [column.slot for column in self._returning])
            cells.append(f"SELECT * FROM ({earlier}) WHERE (id, {self._cell('slot')}) NOT IN ({self._written(among)})")
        cells += [cells_given([RowPatch(*each) for each in given.items()])] if given else []
        patches = as_patches(table, cells, among)
        # A weight is cancelled even where the value stays, or its write would go on blocking earlier undos.
        return patches if self.weight else only_changes(patches, table, self.structure), self._what_is_left(
            judged, misfits
        )

    def _breaks_views_elsewhere(self, columns: Sequence[Column]) -> bool:
        """They go unnamed, since everyone who reads this table is told. One that didn't work before is as it was."""
        return columns != self._now.columns and bool(views_broken(self.call, self.table, {0: columns}, self._now))

    def _is_returning(self, identity: int) -> bool:
        return any(column.id == identity for column in self._returning)

    def _cell(self, slot: str) -> str:
        """A column is one and the same in all of its slots, and goes by its id."""
        moved = {each: column.id for each, column in self._past.by_slot.items() if each != column.id}
        return f"toUInt32(transform({slot}, {list(moved)}, {list(moved.values())}, {slot}))" if moved else slot

    def _later(self, among: str) -> str:
        """For each `id` and `cell`: the weight of `others`' later writes, and whether this one is `undone`."""
        revision, own = self._write.revision, abs(self.weight)
        spans = (span for span in Head.load(self.table.head).rolled_back if span.stop > revision)
        standing = [f"revision NOT BETWEEN {span.start} AND {span.stop - 1}" for span in spans]
        standing += [f"revision NOT IN {sorted(self._gone)}"] if self._gone else []
        rows = past(self.table, " AND ".join([f"revision > {revision}", "weight != 0", *standing, among]))
        cells = f"arrayDistinct(arrayMap(s -> {self._cell('s')}, {changes_in_past(self.table, revision + 1)}))"
        return f"""SELECT id, cell, sumIf(weight, abs(weight) != {own}) AS others, sum(weight) - others AS undone
                   FROM (SELECT id, weight, {cells} AS cells FROM {rows}) ARRAY JOIN cells AS cell GROUP BY id, cell"""

    def _written(self, among: str, column: Column | None = None) -> str:
        """The cells that hold later work, or the records that do in one column."""
        selected, only = ("id", f" AND cell = {column.id}") if column else ("id, cell", "")
        return f"SELECT {selected} FROM ({self._later(among)}) WHERE others != 0{only}"

    def _judged(self, among: str) -> str:
        """The write's own cells as they were before it, each with its `fate` and what is `in_the_way`."""
        first, wanted = self._past.first.by_id, self.structure.by_id
        # Where it moved a column to another slot, the old slot's return is all of the undo.
        own = [column for column in self._then.columns if column.id in first and first[column.id].slot == column.slot]
        dropped = [column.slot for column in own if column.id not in wanted]
        moved = [column.slot for column in own if column.id in wanted and wanted[column.id].slot != column.slot]
        lacking = ["false"]
        for column in (column for column in own if column.id in wanted and column.slot not in moved):
            if options := first[column.id].options_by_word.keys() - wanted[column.id].options_by_word.keys():
                lacking.append(f"slot = {column.slot} AND {_has_any('text', options)}")
        revision, slots = self._write.revision, [BODY_SLOT, ARCHIVED_SLOT, *(column.slot for column in own)]
        cells = cells_before(self.table, revision, f"revision = {revision} AND {among}", slots)
        later = f"""SELECT id, groupArrayIf(cell, others != 0) AS written, groupArrayIf(cell, undone != 0) AS done
                    FROM ({self._later(among)}) GROUP BY id"""
        return f"""
            SELECT *, {self._cell("slot")} AS cell,
                multiIf({ARCHIVES}, written, has(written, cell), [cell], []) AS in_the_way,
                multiIf(has(done, cell), 'done', notEmpty(in_the_way), 'written', has({dropped}, slot), 'dropped',
                    has({moved}, slot), 'across', {" OR ".join(lacking)}, 'misfit',
                    {ARCHIVES} AND {self.call.caller.via == "tool"}, 'withheld', 'back') AS fate
            FROM ({cells}) AS own LEFT JOIN ({later}) AS later USING id"""

    def _across(self, judged: str, among: str) -> Iterator[tuple[Column, Carried]]:
        """The write's old values, for a column that has another slot now."""
        table, revision, wanted = self.table, self._write.revision, self.structure.by_id
        for column in self._then.columns if self._write.rows else ():
            if (now := wanted.get(column.id)) and now.slot != column.slot and not self._is_returning(now.id):
                ids = f"SELECT id FROM ({judged}) WHERE fate = 'across' AND slot = {column.slot}"
                rows = past(table, f"revision = {revision} AND has(changed, {column.slot}) AND id IN ({ids})")
                values = f"SELECT id, {value_of(table, column, 'old_')} AS value FROM {rows}"
                for group in carried(self.call, table, Conversion(column, now), values, revision, among):
                    yield now, group

    def _over(self, among: str) -> Iterator[tuple[Column, Carried]]:
        """Later work, for a column that goes back to an old slot."""
        for column in self._returning:
            if now := self._now.by_id.get(column.id):
                yield from ((column, group) for group in self._later_values(now, column, among))

    def _later_values(self, now: Column, wanted: Column, among: str) -> Iterator[Carried]:
        rows = f"{present(self.table)} AND {among} AND id IN ({self._written(among, now)})"
        values = f"SELECT id, {value_of(self.table, now)} AS value FROM {rows}"
        return carried(self.call, self.table, Conversion(now, wanted), values, self._write.revision, among)

    def _objection(self, now: Column, wanted: Column | None) -> str | None:
        """Archived rows object to nothing: their values stay in their slots."""
        gone = set(now.options_by_word) - set(wanted.options_by_word) if wanted and wanted.type == now.type else set()
        if self.call.caller.via == "tool" and (gone or not wanted):
            return _FOR_A_PERSON
        if not wanted and self._breaks_views_elsewhere([each for each in self._now.columns if each != now]):
            return "a view of another table needs it"
        if wanted and wanted.slot != now.slot:
            return self._objection_to_type(now, wanted)
        if wanted and not gone:
            return None
        test = _has_any(f"texts[{now.slot}]", gone) if wanted else is_filled(now)
        if self.call.read(
            f"SELECT 1 FROM {sources.rows(self.table, test)} AND id IN ({self._written('true', now)}) LIMIT 1"
        ):
            return "its new options have been used since" if wanted else "it has been given values since"
        return None

    def _objection_to_type(self, now: Column, wanted: Column) -> str | None:
        if not self.call.read(f"{self._written('true', now)} LIMIT 1"):
            return None
        misfits = covered = 0
        for among in chunks(self.call, self.table, 1):
            for group in self._later_values(now, wanted, among):
                count = 0 if group.is_archived else len(group.ids)
                misfits, covered = misfits + count * (not group.fits), covered + count * group.covers_loss
        if misfits:
            return f"{counted(misfits, 'cell')} written since would not fit its old type or options"
        if covered:
            kept = f"In {counted(covered, 'cell')}, {now.name} keeps what was written since"
            self.notes.append(f"{kept}. Undo those writes too, and the values that the change had lost come back.")
        return None

    def _what_is_left(self, judged: str, misfits: list[tuple[int, int]]) -> Tally:
        if not self._write.rows:
            return Tally()
        stays = "fate IN ('written', 'dropped', 'misfit')"
        stays += f" OR (id, cell) IN (SELECT id, slot FROM ({cells_given(_marks(misfits))}))" if misfits else ""
        causes = "if(fate = 'written', arrayMap(c -> (c, fate), in_the_way), [(cell, fate)])"
        records = f"""SELECT id, countIf({stays}) > 0 AS is_left, max({ARCHIVES}) AS stays_whole,
                          max(fate = 'withheld') AS is_withheld, groupArrayArrayIf({causes}, {stays}) AS causes
                      FROM ({judged}) GROUP BY id"""
        first = f"groupArraySortedIf({MOST_LISTED})((id, stays_whole, arraySort(causes)), is_left)"
        [[left, listed, withheld]] = self.call.read(
            f"SELECT countIf(is_left), {first}, countIf(is_withheld) FROM ({records})"
        )
        return Tally(left=left, sentences=[self._sentence(*each) for each in listed], withheld=withheld)

    def _sentence(self, record_id: int, stays_whole: bool, causes: list[tuple[int, str]]) -> str:
        names = {BODY_SLOT: "the body", ARCHIVED_SLOT: "whether it is archived"}
        names |= {column.id: column.name for column in self._now.columns}
        words = [
            "a dropped column"
            if cell not in names
            else names[cell]
            if fate == "written"
            else f"what {names[cell]} allows"
            for cell, fate in causes
        ]
        words = list(dict.fromkeys(words))
        more = f" and {len(words) - _MOST_NAMED} more" if len(words) > _MOST_NAMED else ""
        return f"Record {record_id}{' stays' * stays_whole}: {', '.join(words[:_MOST_NAMED])}{more} changed since."


def _has_any(text: str, options: Collection[str]) -> str:
    return f"hasAny(splitByChar('\\n', {text}), [{', '.join(map(quote_text, sorted(options)))}])"


def _marks(cells: list[tuple[int, int]]) -> list[RowPatch]:
    """As data, since there may be too many for a statement."""
    return [RowPatch(record_id, {("texts", identity): None}) for record_id, identity in cells]
