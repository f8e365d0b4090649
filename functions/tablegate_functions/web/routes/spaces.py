"""A space's page: its tables, who has which tier in it, its name and its owner. Also moving a table."""

from collections import Counter
from collections.abc import Callable

from tablegate.access.members import current_members, names_of
from tablegate.errors import Refusal
from tablegate.tables.model.entries import Space
from tablegate.tables.model.gate import open_space
from tablegate.tables.spaces.archiving import set_space_archived
from tablegate.tables.spaces.ownership import hand_over, move_table
from tablegate.tables.spaces.sharing import may_manage, rename_space, share, standings_in
from tablegate.tools.call import Call
from tablegate_functions.web.visit import Fields, Page, Route, Visit, redirect

_DONE = {
    "share": "Saved. It holds from everyone's next call.",
    "rename": "The space is renamed.",
    "owner": "The space is handed over.",
    "archive": "Nobody but you sees it now.",
    "restore": "The space is restored, and shared as it was.",
    "move": "The table is in this space now, with its links and history.",
}


def show(visit: Visit, space_id: str, refusal: Refusal | None = None) -> Page:
    call, me = visit.looking, visit.session.member
    space, _ = open_space(call, space_id)
    members = current_members(call.state) if may_manage(call, space) else None
    others = (each for each in visit.directory.spaces if each.space_id != space_id)
    return visit.page(
        "space.html",
        space=space,
        tables=[table for table in visit.whole_directory.tables if table.space_id == space_id],
        destinations=[each for each in others if each.takes_tables_from(me)],
        standings=members and standings_in(space, members),
        sizes=Counter(name for member in members or () for name in names_of(member)),
        heirs=[member.email for member in members or () if member.email != space.owner],
        refusal=refusal,
        typed=visit.form if refusal else Fields([]),
        done=_DONE.get(visit.query["done"]),
    )


def move(visit: Visit, table_id: str) -> Page:
    table, space_id = visit.table(table_id), visit.form["space"]
    try:
        with visit.call("page.move") as call:
            move_table(call, table_id, space_id)
    except Refusal as refusal:
        return show(visit, table.space_id, refusal)
    return redirect(f"/spaces/{space_id}?done=move")


def _change(action: str, change: Callable[[Call, str, Fields], Space]) -> Route:
    def answer(visit: Visit, space_id: str) -> Page:
        try:
            with visit.call(f"page.space.{action}") as call:
                space = change(call, space_id, visit.form)
        except Refusal as refusal:
            return show(visit, space_id, refusal)
        # Whoever has handed a private space over may no longer see it.
        me = visit.session.member
        is_seen = space.owner == me.email if space.archived else space.tier_of(me)
        return redirect(f"{space.path}?done={action}" if is_seen else "/")

    return Route("POST", f"/spaces/{{space_id}}/{action}", answer)


ROUTES = [
    Route("GET", "/spaces/{space_id}", show),
    _change("share", lambda call, space_id, form: share(call, space_id, form["who"], form["tier"])),
    _change("rename", lambda call, space_id, form: rename_space(call, space_id, form["name"])),
    _change("owner", lambda call, space_id, form: hand_over(call, space_id, form["owner"])),
    _change("archive", lambda call, space_id, _: set_space_archived(call, space_id, True)),
    _change("restore", lambda call, space_id, _: set_space_archived(call, space_id, False)),
    Route("POST", "/tables/{table_id}/move", move),
]
