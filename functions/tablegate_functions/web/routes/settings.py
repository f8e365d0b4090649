"""One's own tokens and connected clients, and for admins the members and their quotas."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tablegate.access.caller import SCOPES
from tablegate.access.connections import disconnect, list_connections
from tablegate.access.credentials import MOST_TOKEN_DAYS, TOKEN_DAYS, list_credentials
from tablegate.access.digests import digest
from tablegate.access.invitations import invited
from tablegate.access.members import Member, Role, current_members, require_member
from tablegate.access.quotas import Quota, quotas_of, used_of, usual_limits
from tablegate.access.vouching import paused
from tablegate.discovery.limiting import checked_limit, reachable
from tablegate.errors import Refusal, counted, invalid, shown
from tablegate.tables.spaces.ownership import remove_member
from tablegate.tools import admitting
from tablegate.tools.call import Call
from tablegate_functions.web.notices import telling, told
from tablegate_functions.web.once import with_result
from tablegate_functions.web.visit import Fields, Page, Route, Visit, redirect


class Outcome(NamedTuple):
    """A sentence on what was done. With a secret, it is what a second send is told in the secret's place."""

    sentence: str
    secret: str = ""
    heading: str = ""


class QuotaLine(NamedTuple):
    quota: Quota
    used: int
    is_own: bool
    # None where the dataset is otherwise unmetered.
    usual: int | None


def show(visit: Visit, section: str = "", refusal: Refusal | None = None, made: Outcome | None = None) -> Page:
    state, me = visit.deployment.state, visit.session.member
    members = current_members(state) if me.role == "admin" else []
    section, done = (section, "") if section else told(visit)
    return visit.page(
        "settings.html",
        section=section,
        refusal=refusal,
        typed=visit.form if refusal else Fields([]),
        done=done,
        made=made,
        tokens=list_credentials(state, ["token"], me.email),
        connections=list_connections(state, me.email),
        members=members,
        invited=invited(state, members),
        paused=paused(state, members),
        quotas=_quota_lines(visit, members),
        unmetered=[name for name, usual in usual_limits(visit.deployment.config).items() if usual is None],
        reachable=reachable(visit.looking, visit.directory.spaces),
        all_scopes=SCOPES,
        usual_days=TOKEN_DAYS,
        most_days=MOST_TOKEN_DAYS,
    )


def _quota_lines(visit: Visit, members: list[Member]) -> list[QuotaLine]:
    config = visit.deployment.config
    usual = usual_limits(config)
    lines = [
        QuotaLine(quota, 0, quota.name in member.limits, usual[quota.name])
        for member in members
        for quota in quotas_of(config, member)
    ]
    used = used_of(visit.deployment.state, [line.quota for line in lines])
    return [line._replace(used=rows) for line, rows in zip(lines, used, strict=True)]


def make_token(visit: Visit, call: Call) -> Outcome:
    form, days = visit.form, _whole_number(visit, "days")
    if not 1 <= days <= MOST_TOKEN_DAYS:
        raise invalid("days", f"A token can't last {days} days.", f"Give a number from 1 to {MOST_TOKEN_DAYS}.")
    only = checked_limit(call, form.every("only")) if "only" in form else None
    secret = admitting.make_token(call, visit.session.member, form.every("scope"), days, form["name"], only)
    token = _named(form["name"].strip()[:60], digest(secret)[:12])
    missed = "If you missed it, revoke it and make another."
    return Outcome(f"The token {token} was made already, and is shown only once. {missed}", secret, token)


def revoke_token(visit: Visit, call: Call, token_id: str) -> Outcome:
    for token in list_credentials(call.state, ["token"], call.caller.email):
        if token.id == token_id:
            admitting.revoke_tokens(call, [token])
            return Outcome(f"Revoked the token {_named(token.client, token.id)}. It no longer works.")
    raise invalid("token", "You have no such token.", "It may have been revoked already.")


def revoke_client(visit: Visit, call: Call, connection_id: str) -> Outcome:
    if grant := disconnect(call.state, call.caller.email, connection_id):
        call.note_access(f"client {connection_id}", grant.email, "revoked")
        return Outcome(f"Revoked the client {_named(grant.client_name, connection_id)}. It no longer has access.")
    raise invalid("client", "You have no such connected client.", "It may have been revoked already.")


def _named(name: str, identifier: str) -> str:
    return f"{name} ({identifier})" if name else identifier


def add(visit: Visit, call: Call) -> Outcome:
    _require_admin(visit)
    member = admitting.admit(call, visit.form["new_email"], _role(visit), visit.form["new_groups"].split(","))
    sentence = f"{member.email} is now a member. Their sign-in link is shown only once: if you missed it, make another."
    return Outcome(sentence, admitting.invite(call, member), f"{member.email} is now a member")


def make_link(visit: Visit, call: Call) -> Outcome:
    _require_admin(visit)
    member = require_member(call.state, visit.form["email"])
    sentence = f"A link for {member.email} was made already, and is shown only once. If you missed it, make another."
    return Outcome(sentence, admitting.invite_again(call, member), f"A new link for {member.email}")


def set_role(visit: Visit, call: Call) -> Outcome:
    member = admitting.set_role(call, _other_member(visit, visit.form), _role(visit))
    return Outcome(f"{member.email} is now {'an admin' if member.role == 'admin' else 'a member'}.")


def set_groups(visit: Visit, call: Call) -> Outcome:
    _require_admin(visit)
    member = admitting.set_groups(call, visit.form["email"], visit.form["groups"].split(","))
    return Outcome(f"{member.email} is now in {counted(len(member.groups), 'group') if member.groups else 'no group'}.")


def confirm_removal(visit: Visit) -> Page:
    email = _other_member(visit, visit.query)
    others = [member.email for member in current_members(visit.deployment.state) if member.email != email]
    return visit.page("remove_member.html", email=email, others=others)


def remove(visit: Visit, call: Call) -> Outcome:
    email, heir = _other_member(visit, visit.form), visit.form["transfer_to"]
    if not heir:
        raise invalid(
            "transfer_to", "Nobody was chosen to take over.", "Press Remove, and choose who gets their spaces."
        )
    handed_over = f" What they owned is now {heir}'s." if remove_member(call, email, heir) else ""
    return Outcome(f"{email} is removed, and their tokens and sign-ins have ended.{handed_over}")


def set_quota(visit: Visit, call: Call) -> Outcome:
    _require_admin(visit)
    return Outcome(admitting.set_quota(call, visit.form["email"], visit.form["quota"], _whole_number(visit, "rows")))


def clear_quota(visit: Visit, call: Call) -> Outcome:
    _require_admin(visit)
    return Outcome(admitting.set_quota(call, visit.form["email"], visit.form["quota"], None))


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


def _change(path: str, action: str, make: Callable[..., Outcome]) -> Route:
    """A logged change, whose outcome or refusal is shown in its section of the settings page."""
    section = path.partition("/")[0]

    def logged(visit: Visit, **parts: Any) -> Page:
        try:
            with visit.call(action) as call:
                outcome = make(visit, call, **parts)
        except Refusal as refusal:
            return show(visit, section, refusal)
        address = telling(visit, "/settings", section, outcome.sentence)
        return with_result(show(visit, section, made=outcome), address) if outcome.secret else redirect(address)

    return Route("POST", f"/settings/{path}", logged)


ROUTES = [
    Route("GET", "/settings", show),
    Route("GET", "/settings/members/remove", confirm_removal),
    _change("tokens", "page.token.create", make_token),
    _change("tokens/{token_id}/revoke", "page.token.revoke", revoke_token),
    _change("clients/{connection_id}/revoke", "page.client.revoke", revoke_client),
    _change("members", "page.member.add", add),
    _change("members/link", "page.member.link", make_link),
    _change("members/role", "page.member.role", set_role),
    _change("members/groups", "page.member.groups", set_groups),
    _change("members/remove", "page.member.remove", remove),
    _change("quotas", "page.quota.set", set_quota),
    _change("quotas/clear", "page.quota.clear", clear_quota),
]
