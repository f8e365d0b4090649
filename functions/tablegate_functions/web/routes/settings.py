"""One's own tokens and connected clients, and for admins the members and their quotas."""

from collections.abc import Callable
from typing import Any

from tablegate.access.caller import SCOPES
from tablegate.access.credentials import TOKEN_DAYS, list_credentials, login_link
from tablegate.access.grants import end_grant, list_grants
from tablegate.access.members import Member, Role, current_members, require_member
from tablegate.access.quotas import Quota, quota_for, used_of
from tablegate.discovery.limiting import checked_limit, reachable
from tablegate.errors import Refusal, invalid, shown
from tablegate.tables.spaces.ownership import remove_member
from tablegate.tools import admitting
from tablegate.tools.call import Call
from tablegate_functions.web.visit import Fields, Page, Route, Visit, redirect

_MOST_TOKEN_DAYS = 3650
_DONE = {
    "revoked": "Revoked. It no longer works.",
    "role": "The role is changed.",
    "removed": "The member is removed, and their tokens and sign-ins have ended.",
    "groups": "The groups are set.",
    "quota": "The limit is set.",
}


def show(visit: Visit, refusal: Refusal | None = None, **made: str) -> Page:
    state, me = visit.deployment.state, visit.session.member
    members = current_members(state) if me.role == "admin" else []
    return visit.page(
        "settings.html",
        refusal=refusal,
        typed=visit.form if refusal else Fields([]),
        done=_DONE.get(visit.query["done"]),
        tokens=list_credentials(state, ["token"], me.email),
        grants=list_grants(state, me.email),
        members=members,
        quotas=quotas_with_use(visit, members),
        reachable=reachable(visit.looking, visit.directory.spaces),
        all_scopes=SCOPES,
        usual_days=TOKEN_DAYS,
        most_days=_MOST_TOKEN_DAYS,
        **{"new_token": "", "new_link": ""} | made,
    )


def quotas_with_use(visit: Visit, members: list[Member]) -> list[tuple[Quota, int]]:
    config = visit.deployment.config
    found = (quota_for(config, view, member.email, member.limits) for member in members for view in config.datasets)
    quotas = [quota for quota in found if quota]
    return list(zip(quotas, used_of(visit.deployment.state, quotas), strict=True))


def make_token(visit: Visit, call: Call) -> Page:
    form, days = visit.form, _whole_number(visit, "days")
    if not 1 <= days <= _MOST_TOKEN_DAYS:
        raise invalid("days", f"A token can't last {days} days.", f"Give a number from 1 to {_MOST_TOKEN_DAYS}.")
    only = checked_limit(call, form.every("only")) if "only" in form else None
    token = admitting.make_token(call, visit.session.member, form.every("scope"), days, form["name"], only)
    return show(visit, new_token=token)


def revoke_token(visit: Visit, call: Call, token_id: str) -> Page:
    tokens = [each for each in list_credentials(call.state, ["token"], call.caller.email) if each.id == token_id]
    if not tokens:
        raise invalid("token", "You have no such token.", "It may have been revoked already.")
    admitting.revoke_tokens(call, tokens)
    return redirect("/settings?done=revoked")


def revoke_client(visit: Visit, call: Call, grant_id: str) -> Page:
    for grant in list_grants(call.state, call.caller.email):
        if grant.id == grant_id:
            end_grant(call.state, grant)
            call.note_access(f"client {grant.id}", grant.email, "revoked")
            return redirect("/settings?done=revoked")
    raise invalid("client", "You have no such connected client.", "It may have been revoked already.")


def add(visit: Visit, call: Call) -> Page:
    _require_admin(visit)
    member = admitting.admit(call, visit.form["new_email"], _role(visit), visit.form["new_groups"].split(","))
    return show(visit, new_member=member.email, new_link=login_link(call.state, member, visit.deployment.public_url))


def set_role(visit: Visit, call: Call) -> Page:
    admitting.set_role(call, _other_member(visit, visit.form), _role(visit))
    return redirect("/settings?done=role")


def set_groups(visit: Visit, call: Call) -> Page:
    _require_admin(visit)
    admitting.set_groups(call, visit.form["email"], visit.form["groups"].split(","))
    return redirect("/settings?done=groups")


def confirm_removal(visit: Visit) -> Page:
    email = _other_member(visit, visit.query)
    others = [member.email for member in current_members(visit.deployment.state) if member.email != email]
    return visit.page("remove_member.html", email=email, others=others)


def remove(visit: Visit, call: Call) -> Page:
    remove_member(call, _other_member(visit, visit.form), visit.form["transfer_to"] or None)
    return redirect("/settings?done=removed")


def set_quota(visit: Visit, call: Call) -> Page:
    _require_admin(visit)
    admitting.set_quota(call, visit.form["email"], visit.form["quota"], _whole_number(visit, "rows"))
    return redirect("/settings?done=quota")


def _require_admin(visit: Visit) -> None:
    if visit.session.member.role != "admin":
        raise Refusal("forbidden", "Only an admin manages members and quotas.", "Ask an admin.")


def _other_member(visit: Visit, fields: Fields) -> str:
    """Admins manage only others, so that the last one can't lock everyone out."""
    _require_admin(visit)
    email = require_member(visit.deployment.state, fields["email"]).email
    if email == visit.session.member.email:
        raise invalid("email", "You can't remove yourself or change your own role.", "Ask another admin.")
    return email


def _role(visit: Visit) -> Role:
    return "admin" if visit.form["role"] == "admin" else "member"


def _whole_number(visit: Visit, name: str) -> int:
    try:
        return int(visit.form[name])
    except ValueError:
        raise invalid(name, f"{shown(visit.form[name])} is not a whole number.", "Give digits only.") from None


def _change(path: str, action: str, answer: Callable[..., Page]) -> Route:
    """A logged change, whose refusal is shown on the settings page."""

    def logged(visit: Visit, **parts: Any) -> Page:
        try:
            with visit.call(action) as call:
                return answer(visit, call, **parts)
        except Refusal as refusal:
            return show(visit, refusal)

    return Route("POST", f"/settings/{path}", logged)


ROUTES = [
    Route("GET", "/settings", show),
    Route("GET", "/settings/members/remove", confirm_removal),
    _change("tokens", "page.token.create", make_token),
    _change("tokens/{token_id}/revoke", "page.token.revoke", revoke_token),
    _change("clients/{grant_id}/revoke", "page.client.revoke", revoke_client),
    _change("members", "page.member.add", add),
    _change("members/role", "page.member.role", set_role),
    _change("members/groups", "page.member.groups", set_groups),
    _change("members/remove", "page.member.remove", remove),
    _change("quotas", "page.quota.set", set_quota),
]
