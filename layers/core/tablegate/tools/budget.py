"""A member's daily budget for the bytes that they write. The write that passes it lands, and the next is refused."""

from contextlib import suppress

from tablegate.access.quotas import MOST_DAILY_ROWS, Quota, counts_of, write_budget
from tablegate.errors import Refusal
from tablegate.tools.call import Call

_MIB = 2**20


def budget_left(call: Call) -> int:
    """In MiB, and below 0 once it has been passed."""
    budget = _budget(call)
    return 1 if call.caller.via == "command" else budget.limit - counts_of(call.state, [budget], call.caller.counts)[0]


def require_budget(call: Call, left: int | None = None, *, puts_right: bool = False) -> None:
    """A write that `puts_right`, such as an undo, may go a usual budget further."""
    left = budget_left(call) if left is None else left
    if left + puts_right * call.deployment.config.daily_write_mib <= 0:
        budget = _budget(call)
        message = f"You have used today's budget of {budget.limit:,} MiB for writes, so nothing was written."
        remedy = f"Wait until {budget.resets_at}, or ask an admin to raise the quota {budget.name}."
        raise Refusal("quota_exceeded", message, remedy, quota=budget.name, remaining=0, resets_at=budget.resets_at)


def count_written(call: Call, size: int) -> None:
    """Small writes add up in this process until they make a MiB, so that they cost no round trip."""
    uncounted, email = call.deployment.uncounted_bytes, call.caller.email
    mib, uncounted[email] = divmod(uncounted.get(email, 0) + size, _MIB)
    if mib and call.caller.via != "command":
        budget = _budget(call)
        # The write has landed, and must not look as if it had failed.
        with suppress(Refusal):
            call.state.add(budget.key, mib, MOST_DAILY_ROWS, budget.expires_at)


def _budget(call: Call) -> Quota:
    return write_budget(call.deployment.config, call.caller.email, call.caller.limits)
