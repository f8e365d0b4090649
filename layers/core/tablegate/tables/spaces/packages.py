"""A proposed package on paper: its tables as they were proposed, and as their reviewer has amended them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, Self

from tablegate.errors import Refusal, did_you_mean, invalid, shown
from tablegate.sql.fields import Source, fold
from tablegate.tables.columns.draft import Draft
from tablegate.tables.columns.views import fault_in
from tablegate.tables.model.entries import new_id
from tablegate.tables.model.gate import require_tables, workspace_of
from tablegate.tables.model.linked_views import in_todays_names, knowing_its_links
from tablegate.tables.model.schema import Schema
from tablegate.tables.model.structure import View
from tablegate.tables.spaces.creating import add_views, draft_table
from tablegate.tables.spaces.proposed_views import ViewUse, use_of
from tablegate.tools.call import Call
from tablegate.tools.shapes import Change, PackageShape, ProposedColumn, TableShape

# By a table's position in its package: the changes to make first, or None to leave the table out.
Amendments = Mapping[int, Sequence[Change] | None]


class Package(NamedTuple):
    """As it waits. Its views know their links as a table's do, since an existing table may change meanwhile."""

    shape: PackageShape
    # For each of its tables.
    ids: list[str]
    views: list[list[View]]

    @classmethod
    def load(cls, data: dict[str, Any]) -> Self:
        views = [list(map(View.load, table.get("views", ()))) for table in data["tables"]]
        ids = data.get("ids") or [new_id("tbl") for _ in views]
        shape = _with_views(data, [[view.as_written() for view in each] for each in views])
        return cls(PackageShape.parse({key: value for key, value in shape.items() if key != "ids"}), ids, views)

    def stored(self) -> dict[str, Any]:
        views = [[view.stored() for view in each] for each in self.views]
        return _with_views(self.shape.model_dump(exclude_defaults=True), views) | {"ids": self.ids}


def _with_views(package: dict[str, Any], views: Sequence[list[dict[str, Any]]]) -> dict[str, Any]:
    return package | {"tables": [table | {"views": each} for table, each in zip(package["tables"], views, strict=True)]}


class Drafted(NamedTuple):
    id: str
    proposed: TableShape
    draft: Draft

    @property
    def name(self) -> str:
        return str(self.draft.heading["name"])

    @property
    def views_left_out(self) -> list[str]:
        return [view.name for view in self.proposed.views if view.name not in {each.name for each in self.draft.views}]


def checked_package(call: Call, shape: PackageShape) -> Package:
    if len({fold(table.name) for table in shape.tables}) < len(shape.tables):
        raise invalid("packages", f"Two tables of {shown(shape.name)} share a name.", "Give each its own name.")
    ids = [new_id("tbl") for _ in shape.tables]
    tables = _as_proposed(call, shape, ids)
    for table in tables:
        with _in_table(table.proposed):
            add_views(table.draft, table.proposed.views)
            table.draft.structure()
    _require_links(call, tables, [])
    return Package(shape, ids, [table.draft.views for table in tables])


def view_uses(call: Call, package: Package) -> list[list[ViewUse]]:
    """For each of its tables, what each view reads."""
    if not any(package.views):
        return [[] for _ in package.views]
    tables = zip(_as_proposed(call, package.shape, package.ids), package.views, strict=True)
    positions = {table_id: position for position, table_id in enumerate(package.ids)}
    return [[use_of(view, table.draft.schema(), positions) for view in views] for table, views in tables]


def amended(call: Call, package: Package, amendments: Amendments) -> list[Drafted]:
    """The tables that are kept, each with those of its views that still work."""
    tables, kept = _as_proposed(call, package.shape, package.ids), []
    for table, views in zip(tables, package.views, strict=True):
        table.draft.is_proposed, table.draft.views = True, _still_working(views, table.draft.schema())
    for position, table in enumerate(tables):
        if (changes := amendments.get(position, [])) is not None:
            with _in_table(table.proposed):
                for change in changes:
                    table.draft.apply(change)
            kept.append(table)
    if not kept:
        raise invalid("tables", "Every table of the package is dropped.", "Keep at least one, or decline the package.")
    _require_own_names(kept)
    _require_links(call, kept, [table for table in tables if table not in kept])
    for table in kept:
        table.draft.views = _still_working(table.draft.views, table.draft.schema())
        with _in_table(table.proposed):
            table.draft.structure()
    return kept


def _as_proposed(call: Call, package: PackageShape, table_ids: Sequence[str]) -> list[Drafted]:
    """Still without their views."""
    ids = {table.name: table_id for table, table_id in zip(package.tables, table_ids, strict=True)}
    existing, drafted = workspace_of(call), dict[str, Drafted]()

    def linked_table(table_id: str) -> Source | None:
        return drafted[table_id].draft.schema().as_source() if table_id in drafted else existing.linked(table_id)

    for table in package.tables:
        with _in_table(table):
            workspace = replace(existing, linked=linked_table, table_id=ids[table.name])
            draft = draft_table(workspace, table, [_linked(each, ids) for each in table.columns])
        drafted[workspace.table_id] = Drafted(workspace.table_id, table, draft)
    return list(drafted.values())


def _still_working(views: Sequence[View], schema: Schema) -> list[View]:
    """As if they were saved today."""
    todays = (in_todays_names(view, schema) for view in views if not fault_in(view, schema))
    return [knowing_its_links(view, schema) for view in todays if not fault_in(view, schema, is_saved=False)]


def _require_own_names(tables: Sequence[Drafted]) -> None:
    taken = set()
    # Those that were renamed come last, since the fault is theirs.
    for table in sorted(tables, key=lambda table: table.name != table.proposed.name):
        if fold(table.name) in taken:
            message = f"Two tables would be named {shown(table.name)}."
            raise invalid("tables", message, "Give each its own name.", table=table.proposed.name)
        taken.add(fold(table.name))


def _require_links(call: Call, kept: Sequence[Drafted], dropped: Sequence[Drafted]) -> None:
    names = {table.id: table.name for table in dropped}
    links = [(table, column) for table in kept for column in table.draft.columns if column.table_session is not None]
    for table, column in links:
        if target := names.get(str(column.table_session)):
            message = f"{shown(column.name)} in {shown(table.name)} links to the dropped table {shown(target)}."
            remedy = "Keep that table, or drop or retype the column."
            raise invalid("tables", message, remedy, table=table.proposed.name, column=column.name)
    require_tables(call, {str(column.table_session) for _, column in links} - {table.id for table in kept})


@contextmanager
def _in_table(table: TableShape) -> Iterator[None]:
    try:
        yield
    except Refusal as fault:
        message = f"In the table {shown(table.name)}: {fault.message}"
        raise Refusal(fault.code, message, fault.remedy, **fault.details | {"table": table.name}) from None


def _linked(column: ProposedColumn, ids: Mapping[str, str]) -> ProposedColumn:
    if column.table is None:
        return column
    if column.type != "relation" or column.table_session is not None:
        message = f"{shown(column.name)} has a table, which is for a relation without a table_session."
        raise invalid("columns", message, "Leave one of them out.", column=column.name)
    for name, table_id in ids.items():
        if fold(name) == fold(column.table.strip()):
            return column.model_copy(update={"table_session": table_id})
    hint = did_you_mean(column.table, ids)
    message = f"{shown(column.name)} links to {shown(column.table)}, which its package lacks.{hint}"
    raise invalid("columns", message, "Name a table of the package, or give a table_session.", column=column.name)
