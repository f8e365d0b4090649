"""Changes to members and their tokens, as a page or a command makes them: each is noted for the audit."""

from collections.abc import Iterable, Sequence

from tablegate.access import invitations
from tablegate.access.credentials import DAY, Credential, mint, revoke
from tablegate.access.members import Member, Role, add_member, change_member
from tablegate.access.quotas import WRITE_BUDGET, quota_name, set_own_limit, usual_limits
from tablegate.errors import counted
from tablegate.tools.call import Call


def admit(call: Call, email: str, role: Role, groups: Iterable[str] = ()) -> Member:
    member = add_member(call.state, email, role, groups)
    call.note_access("role", member.email, role)
    if member.groups:
        call.note_access("groups", member.email, ", ".join(member.groups))
    return member


def set_role(call: Call, email: str, role: Role) -> Member:
    member = change_member(call.state, email, role=role)
    call.note_access("role", member.email, role)
    return member


def set_groups(call: Call, email: str, groups: Iterable[str]) -> Member:
    member = change_member(call.state, email, groups=groups)
    call.note_access("groups", member.email, ", ".join(member.groups) or "none")
    return member


def set_quota(call: Call, email: str, name: str, rows: int | None) -> str:
    """With None, their own limit is cleared. Gives what now holds, as a sentence."""
    config, email = call.deployment.config, email.strip().lower()
    set_own_limit(call.state, config, email, name, rows)
    limit = usual_limits(config)[name] if rows is None else rows
    amount = f"{limit:,} MiB" if name == WRITE_BUDGET else counted(limit or 0, "row")
    where = next(({"dataset": view} for view in config.datasets if quota_name(view) == name), {})
    call.note_access("quota", email, "the usual limit" if rows is None else f"{amount} a day", None, **where)
    if rows is not None:
        return f"{email} may now {'read' if where else 'write'} {amount} a day under {name}."
    return f"{email} now has {'no limit' if limit is None else f'the usual {amount} a day'} under {name}."


def invite(call: Call, member: Member) -> str:
    """The first sign-in link of someone who has just been admitted."""
    call.note_access("sign-in link", member.email, "made")
    return invitations.invite(call.state, member, call.deployment.public_url)


def invite_again(call: Call, member: Member) -> str:
    link = invitations.invite_again(call.state, member, call.deployment.public_url)
    call.note_access("sign-in link", member.email, "made")
    return link


def make_token(call: Call, member: Member, scopes: Sequence[str], days: int, name: str, only: list[str] | None) -> str:
    secret, token = mint(member, "token", scopes, days * DAY, client=name.strip()[:60], only=only)
    invitations.end_invitation(call.state, member)
    call.state.commit(token.put())
    call.note_access(f"token {token.id}", member.email, in_words(token.scopes, only), only)
    return secret


def revoke_tokens(call: Call, tokens: Sequence[Credential]) -> None:
    revoke(call.state, tokens)
    for token in tokens:
        call.note_access(f"token {token.id}", token.email, "revoked")


def in_words(scopes: Sequence[str], only: Sequence[str] | None) -> str:
    return ",".join(scopes) + ("" if only is None else f" on {', '.join(only)}")
