"""Spaces and tables that an assistant proposes, and that its user reviews, amends and creates."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace

from pydantic_core import to_json

from tablegate.access.members import member_id
from tablegate.deployment import Deployment
from tablegate.errors import Refusal, counted, did_you_mean, invalid, shown
from tablegate.sql.fields import Source, fold
from tablegate.stores.state import ABSENT, Delete, Item, Key, Put, State
from tablegate.stores.state import Change as Stored
from tablegate.tables.columns.draft import Draft
from tablegate.tables.columns.views import fault_in
from tablegate.tables.model.entries import new_id
from tablegate.tables.model.gate import directory, open_space, require_tables, workspace_of
from tablegate.tables.model.keys import space_put
from tablegate.tables.spaces.creating import add_views, draft_table, new_space, table_puts
from tablegate.tables.storage.journal import Activity, Intent
from tablegate.tables.storage.turns import write_directory
from tablegate.tools.call import Call
from tablegate.tools.shapes import Change, PackageShape, ProposedColumn, TableShape
from tablegate.tools.tables import PackageStatus, TableStatus
from tablegate.tools.verbs import Proposed, SpaceCreated

MOST_PROPOSAL_BYTES = 256 * 1024
# By a table's position in its package: the changes to make first, or None to leave the table out.
Amendments = Mapping[int, Sequence[Change] | None]


@dataclass(frozen=True)
class Proposal:
    proposal_id: str
    description: str
    client: str
    at: float
    packages: list[PackageStatus]

    @property
    def is_open(self) -> bool:
        return any(package["status"] == "open" for package in self.packages)


def proposal_url(deployment: Deployment, proposal_id: str) -> str:
    return f"{deployment.public_url}/external/databases/{proposal_id}"


def propose(intent: Intent, packages: Sequence[PackageShape]) -> Proposed:
    call = intent.call
    call.caller.require_unlimited("propose new ones")
    shapes = [package.model_dump(exclude_defaults=True) for package in packages]
    if len(to_json(shapes)) > MOST_PROPOSAL_BYTES:
        raise invalid("packages", "A proposal holds at most 256 KiB.", "Split it into several proposals.")

    def prepare() -> tuple[Proposed, Activity, list[Stored]]:
        for package in packages:
            _draft_package(call, package, {})
        outline = [
            PackageStatus(name=each.name, status="open", tables=[{"name": table.name} for table in each.tables])
            for each in packages
        ]
        proposal = Proposal(new_id("prp"), intent.description, call.caller.client, time.time(), outline)
        status_key, shapes_key = _keys(call.caller.email, proposal.proposal_id)
        return (
            {"proposal_id": proposal.proposal_id, "url": proposal_url(call.deployment, proposal.proposal_id)},
            intent.activity(f"proposed {counted(len(packages), 'package')}", proposal_id=proposal.proposal_id),
            [Put(status_key, asdict(proposal), ABSENT), Put(shapes_key, {"packages": shapes})],
        )

    return write_directory(intent, prepare, lambda first: _items(call, first["proposal_id"]))


def list_proposals(call: Call) -> list[Proposal]:
    """The caller's own, newest first. A limited token has none, since they are for spaces beyond its own."""
    items = call.state.query(*_keys(call.caller.email, "")[0]) if call.caller.only is None else []
    return sorted(_as_now(call, items), key=lambda proposal: -proposal.at)


def load_proposal(call: Call, proposal_id: str) -> tuple[Proposal, list[PackageShape]]:
    status, shapes = _items(call, proposal_id)
    return _as_now(call, [status])[0], [PackageShape.parse(package) for package in shapes.data["packages"]]


def discard_open_proposals(state: State, email: str) -> None:
    proposals = (Proposal(**item.data) for item in state.query(*_keys(email, "")[0]))
    state.commit_in_batches(
        [Delete(key) for each in proposals if each.is_open for key in _keys(email, each.proposal_id)]
    )


def _as_now(call: Call, items: Sequence[Item]) -> list[Proposal]:
    """Without what has been created from them and has since gone out of their author's sight."""
    proposals = [Proposal(**item.data) for item in items]
    if created := [each for proposal in proposals for each in proposal.packages if each["status"] == "created"]:
        spaces, tables = directory(call)
        seen = {*(space.space_id for space in spaces), *(table.id for table in tables)}
        for package in created:
            package["tables"] = [table for table in package["tables"] if table["table_session"] in seen]
            if package["space_id"] not in seen:
                package["name"] = "A space that is no longer yours"
                del package["space_id"]
    return proposals


def create_package(
    intent: Intent, proposal_id: str, position: int, amendments: Amendments, is_private: bool = False
) -> SpaceCreated:
    """Make a package's space and tables in the one transaction that marks it created, so that it is made only once."""
    call, email = intent.call, intent.call.caller.email

    def prepare() -> tuple[SpaceCreated, Activity, list[Stored]]:
        status, shapes = _items(call, proposal_id)
        proposal = Proposal(**status.data)
        if not 0 <= position < len(proposal.packages):
            raise _not_found(proposal_id)
        if proposal.packages[position]["status"] != "open":
            raise Refusal("ALREADY_CREATED", "This package has been created already.", "Open its tables.")
        package = PackageShape.parse(shapes.data["packages"][position])
        space, answer = new_space(call, package.name, is_private)
        drafts = _draft_package(call, package, amendments)
        puts, tables = [space_put(space, ABSENT)], []
        for table_id, (name, draft) in drafts.items():
            puts += table_puts(table_id, space, email, draft)
            tables.append(TableStatus(name=name, table_session=table_id))
        created = PackageStatus(name=package.name, status="created", space_id=space.space_id, tables=tables)
        packages = [*proposal.packages[:position], created, *proposal.packages[position + 1 :]]
        puts.append(Put(status.key, asdict(replace(proposal, packages=packages)), status.stamp))
        summary = f"created the space {space.name} with {counted(len(tables), 'table')}"
        return answer, intent.activity(summary, proposal_id=proposal_id, space_id=space.space_id), [*puts]

    return write_directory(intent, prepare, lambda first: open_space(call, first["space_id"]))


def _draft_package(call: Call, package: PackageShape, amendments: Amendments) -> dict[str, tuple[str, Draft]]:
    """Each kept table's name and draft, by its new id."""
    ids = {table.name: new_id("tbl") for table in package.tables}
    if len(set(map(fold, ids))) < len(package.tables):
        raise invalid("packages", f"Two tables of {shown(package.name)} share a name.", "Give each its own name.")
    existing, drafted, drafts = workspace_of(call), dict[str, Draft](), {}

    def linked_table(table_id: str) -> Source | None:
        return drafted[table_id].schema().as_source() if table_id in drafted else existing.linked(table_id)

    for table in package.tables:
        with _in_table(table):
            workspace = replace(existing, linked=linked_table, table_id=ids[table.name])
            drafted[ids[table.name]] = draft_table(workspace, table, [_linked(each, ids) for each in table.columns])
    for table in package.tables:
        with _in_table(table):
            add_views(drafted[ids[table.name]], table.views)
    for position, table in enumerate(package.tables):
        if (changes := amendments.get(position, [])) is not None:
            draft = drafted[ids[table.name]]
            draft.is_proposed, drafts[ids[table.name]] = True, (table.name, draft)
            with _in_table(table):
                for change in changes:
                    draft.apply(change)
                draft.structure()
    for _, draft in drafts.values():
        # An amendment of one table may have broken another's view.
        draft.views = [view for view in draft.views if not fault_in(view, draft.schema())]
    if not drafts:
        raise invalid("tables", "Every table of the package is dropped.", "Keep at least one.")
    dropped = {table_id: name for name, table_id in ids.items() if table_id not in drafts}
    linked = [
        (name, column)
        for name, draft in drafts.values()
        for column in draft.columns
        if column.table_session is not None
    ]
    for name, column in linked:
        if target := dropped.get(str(column.table_session)):
            message = f"{shown(column.name)} in {shown(name)} links to the dropped table {shown(target)}."
            raise invalid(
                "tables", message, "Keep that table, or drop or retype the column.", table=name, column=column.name
            )
    require_tables(call, {str(column.table_session) for _, column in linked} - drafts.keys())
    return drafts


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


def _keys(author: str, proposal_id: str) -> list[Key]:
    """Under their author, so that nobody else can find them."""
    return [Key(f"proposals#{member_id(author)}", f"{part}#{proposal_id}") for part in ("status", "shapes")]


def _items(call: Call, proposal_id: str) -> tuple[Item, Item]:
    status, shapes = call.state.get_many(_keys(call.caller.email, proposal_id))
    if not status or not shapes or call.caller.only is not None:
        raise _not_found(proposal_id)
    return status, shapes


def _not_found(proposal_id: str) -> Refusal:
    return Refusal("PROPOSAL_NOT_FOUND", f"You have no proposal {shown(proposal_id)}.", "Use the id from db.propose.")
