"""Spaces and tables that an assistant proposes, and that its user reviews, and creates or declines."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal

from pydantic_core import to_json

from tablegate.access.members import member_id
from tablegate.deployment import Deployment
from tablegate.errors import Refusal, counted, invalid, shown
from tablegate.stores.state import ABSENT, MOST_ITEM_BYTES, Delete, Item, Key, Put, State
from tablegate.stores.state import Change as Stored
from tablegate.tables.model.entries import new_id
from tablegate.tables.model.gate import directory, open_space
from tablegate.tables.model.keys import space_put
from tablegate.tables.spaces.creating import new_space, table_puts
from tablegate.tables.spaces.packages import Amendments, Drafted, Package, amended, checked_package
from tablegate.tables.storage.journal import Activity, Intent
from tablegate.tables.storage.turns import commit_as_caller, write_directory
from tablegate.tools.call import Call
from tablegate.tools.shapes import PackageShape
from tablegate.tools.tables import PackageStatus, TableStatus
from tablegate.tools.verbs import Proposed, SpaceCreated

MOST_PROPOSAL_BYTES = 256 * 1024
# With what its views know of linked tables, it must still be one item.
_MOST_STORED_BYTES = MOST_ITEM_BYTES - 1024
_SPLIT = "Split it into several proposals."


@dataclass(frozen=True)
class Proposal:
    proposal_id: str
    description: str
    client: str
    at: float
    packages: list[PackageStatus]

    @property
    def is_open(self) -> bool:
        return bool(self.positions("open"))

    def positions(self, *statuses: str) -> list[int]:
        return [position for position, package in enumerate(self.packages) if package["status"] in statuses]


def proposal_url(deployment: Deployment, proposal_id: str) -> str:
    return f"{deployment.public_url}/external/databases/{proposal_id}"


def propose(intent: Intent, packages: Sequence[PackageShape]) -> Proposed:
    call = intent.call
    call.caller.require_unlimited("propose new ones")
    if len(to_json([package.model_dump(exclude_defaults=True) for package in packages])) > MOST_PROPOSAL_BYTES:
        raise invalid("packages", "A proposal holds at most 256 KiB.", _SPLIT)

    def prepare() -> tuple[Proposed, Activity, list[Stored]]:
        shapes = [checked_package(call, package).stored() for package in packages]
        if len(to_json(shapes)) > _MOST_STORED_BYTES:
            raise invalid("packages", "The views read too much through links for one proposal.", _SPLIT)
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


def load_proposal(call: Call, proposal_id: str) -> tuple[Proposal, list[Package]]:
    status, shapes = _items(call, proposal_id)
    return _as_now(call, [status])[0], list(map(Package.load, shapes.data["packages"]))


def discard_open_proposals(state: State, email: str) -> None:
    """Declined ones too, since they could be reopened."""
    proposals = (Proposal(**item.data) for item in state.query(*_keys(email, "")[0]))
    unmade = (each for each in proposals if each.positions("open", "declined"))
    state.commit_in_batches([Delete(key) for each in unmade for key in _keys(email, each.proposal_id)])


def _as_now(call: Call, items: Sequence[Item]) -> list[Proposal]:
    """Without what has been created from them and has since gone out of their author's sight."""
    proposals = [Proposal(**item.data) for item in items]
    if created := [each for proposal in proposals for each in proposal.packages if each["status"] == "created"]:
        spaces, tables = directory(call)
        seen = {*(space.space_id for space in spaces), *(table.id for table in tables)}
        for package in created:
            package["tables"] = [table for table in package["tables"] if table["table_session"] in seen]
            if package["space_id"] not in seen:
                package["name"] = "A space that is archived, or no longer yours"
                del package["space_id"]
                package.pop("proposed_as", None)
    return proposals


def create_package(
    intent: Intent,
    proposal_id: str,
    position: int,
    amendments: Amendments,
    is_private: bool = False,
    name: str | None = None,
) -> SpaceCreated:
    """Make a package's space and tables in the one transaction that marks it created, so that it is made only once."""
    call, email = intent.call, intent.call.caller.email

    def prepare() -> tuple[SpaceCreated, Activity, list[Stored]]:
        status, shapes = _items(call, proposal_id)
        proposal = Proposal(**status.data)
        if not 0 <= position < len(proposal.packages):
            raise _not_found(proposal_id)
        if proposal.packages[position]["status"] != "open":
            raise _not_open(proposal.packages[position])
        package = Package.load(shapes.data["packages"][position])
        space, answer = new_space(call, name or package.shape.name, is_private)
        tables = amended(call, package, amendments)
        created = PackageStatus(
            name=space.name, status="created", space_id=space.space_id, tables=list(map(_as_created, tables))
        )
        if space.name != package.shape.name:
            created["proposed_as"] = package.shape.name
        puts = [put for table in tables for put in table_puts(table.id, space, email, table.draft)]
        summary = f"created the space {space.name} with {counted(len(tables), 'table')}"
        activity = intent.activity(summary, proposal_id=proposal_id, space_id=space.space_id)
        return answer, activity, [space_put(space, ABSENT), *puts, _with_packages(status, {position: created})]

    return write_directory(intent, prepare, lambda first: open_space(call, first["space_id"]))


def set_status(
    call: Call, proposal_id: str, positions: Collection[int] | None, wanted: Literal["open", "declined"]
) -> None:
    """Decline or reopen some packages, or all. One that is created stays so, and to name only such is refused."""

    def prepare() -> tuple[None, list[Stored]]:
        status, _ = _items(call, proposal_id)
        packages = Proposal(**status.data).packages
        named = {at: each for at, each in enumerate(packages) if positions is None or at in positions}
        if not named:
            raise _not_found(proposal_id)
        unmade = {at: each.copy() for at, each in named.items() if each["status"] != "created"}
        if not unmade:
            raise _not_open(named[min(named)])
        for package in unmade.values():
            package["status"] = wanted
        return None, [_with_packages(status, unmade)]

    commit_as_caller(call, prepare)


def _with_packages(status: Item, changed: Mapping[int, PackageStatus]) -> Put:
    """It expects the status as it was read, so that of a creation and a decline that race, only one lands."""
    proposal = Proposal(**status.data)
    packages = [changed.get(position, package) for position, package in enumerate(proposal.packages)]
    return Put(status.key, asdict(replace(proposal, packages=packages)), status.stamp)


def _as_created(table: Drafted) -> TableStatus:
    status = TableStatus(name=table.name, table_session=table.id)
    if table.name != table.proposed.name:
        status["proposed_as"] = table.proposed.name
    if left_out := table.views_left_out:
        status["views_left_out"] = left_out
    return status


def _not_open(package: PackageStatus) -> Refusal:
    if package["status"] == "created":
        return Refusal("ALREADY_CREATED", "This package has been created already.", "Open its tables.")
    return Refusal("VERSION_CONFLICT", "This package has been declined, so nothing was created.", "Reopen it first.")


def proposals_of(state: State, email: str) -> list[Item]:
    """As they are stored, for an erasure."""
    return state.query(_keys(email, "")[0].partition)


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
