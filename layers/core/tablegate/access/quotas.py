"""What a member may use in a UTC day: rows of each metered dataset, and MiB written."""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from tablegate.access.members import Member, change_member, member_id
from tablegate.config import Config
from tablegate.errors import Refusal, did_you_mean, invalid, shown
from tablegate.stores.state import Item, Key, State

_DAY = 86_400
MOST_DAILY_ROWS = 10**12
WRITE_BUDGET = "written_mib"
# Each costs every call a read in DynamoDB.
_MOST_READ_AHEAD = 5


@dataclass(frozen=True)
class Quota:
    """One member's budget, on the day when it was looked up."""

    name: str
    email: str
    limit: int
    day: int

    @property
    def resets_at(self) -> str:
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime((self.day + 1) * _DAY))

    @property
    def expires_at(self) -> int:
        return (self.day + 2) * _DAY

    @property
    def key(self) -> Key:
        return counter_key(member_id(self.email), self.day, self.name)

    def exceeded(self, remaining: int) -> Refusal:
        """Without the answer's cost, which a query can make spell out any value."""
        later = f"wait until {self.resets_at}, or ask an admin to raise the quota."
        return Refusal(
            "quota_exceeded",
            f"Today's quota {self.name} has {remaining} of {self.limit} rows left."
            + " This answer costs more." * bool(remaining),
            f"Ask again with a limit of {remaining}, {later}" if remaining else later[0].upper() + later[1:],
            quota=self.name,
            remaining=remaining,
            resets_at=self.resets_at,
        )


def today() -> int:
    return int(time.time() // _DAY)


def counter_key(member: str, day: int, name: str) -> Key:
    return Key(f"quota#{member}", f"{day}#{name}")


def count_in(counter: Item | None) -> int:
    return int(counter.data["count"]) if counter else 0


def read_with_tokens(config: Config) -> list[str]:
    """The quotas whose counts come with a token's check, which saves a round trip."""
    metered = [name for name, usual in usual_limits(config).items() if usual is not None]
    return metered[-_MOST_READ_AHEAD:]


def counts_of(state: State, quotas: Sequence[Quota], counts: Mapping[str, int]) -> list[int]:
    """As `used_of`, unless a Caller's `counts` has them."""
    known = [counts[quota.key.name] for quota in quotas if quota.key.name in counts]
    return known if len(known) == len(quotas) else used_of(state, quotas)


def used_of(state: State, quotas: Sequence[Quota]) -> list[int]:
    return list(map(count_in, state.get_many([quota.key for quota in quotas])))


def left_of(state: State, quotas: Sequence[Quota]) -> dict[Quota, int]:
    return {quota: max(quota.limit - used, 0) for quota, used in zip(quotas, used_of(state, quotas), strict=True)}


def require_some_left(
    state: State, quotas: Sequence[Quota], rows: int = 0, counts: Mapping[str, int] | None = None
) -> None:
    for quota, used in zip(quotas, counts_of(state, quotas, counts or {}), strict=True):
        if used + max(rows, 1) > quota.limit:
            raise quota.exceeded(max(quota.limit - used, 0))


def charge(state: State, quotas: Sequence[Quota], rows: int) -> list[int]:
    """Take the rows, at least one, from each quota, and give what remains. Takes nothing unless all have room."""
    cost, remaining = max(rows, 1), []
    with ExitStack() as refunds:
        for quota in quotas:
            accepted, used = state.add(quota.key, cost, quota.limit, quota.expires_at)
            remaining.append(max(quota.limit - used, 0))
            if not accepted:
                raise quota.exceeded(remaining[-1])
            refunds.callback(refund, state, [quota], cost)
        refunds.pop_all()
    return remaining


def refund(state: State, quotas: Sequence[Quota], rows: int) -> None:
    for quota in quotas:
        state.add(quota.key, -max(rows, 1), MOST_DAILY_ROWS, quota.expires_at)


def write_budget(config: Config, email: str, own_limits: Mapping[str, int]) -> Quota:
    return Quota(WRITE_BUDGET, email, own_limits.get(WRITE_BUDGET, config.daily_write_mib), today())


def usual_limits(config: Config) -> dict[str, int | None]:
    """By each quota's name. None for an unmetered dataset."""
    rows = {quota_name(view): dataset.daily_rows for view, dataset in config.datasets.items()}
    return rows | {WRITE_BUDGET: config.daily_write_mib}


def quotas_of(config: Config, member: Member) -> list[Quota]:
    limits = ((name, member.limits.get(name, usual)) for name, usual in usual_limits(config).items())
    return [Quota(name, member.email, limit, today()) for name, limit in limits if limit is not None]


def quota_name(view: str) -> str:
    return f"{view}_daily"


def quota_for(config: Config, view: str, email: str, own_limits: Mapping[str, int]) -> Quota | None:
    """None when the dataset is unmetered for this member."""
    name = quota_name(view)
    limit = own_limits.get(name, config.datasets[view].daily_rows)
    return None if limit is None else Quota(name, email, limit, today())


def quotas_for(config: Config, views: Iterable[str], email: str, own_limits: Mapping[str, int]) -> dict[str, Quota]:
    """By dataset, for those that are metered for this member."""
    return {view: quota for view in views if (quota := quota_for(config, view, email, own_limits))}


def set_own_limit(state: State, config: Config, email: str, name: str, rows: int | None) -> None:
    """With None, the usual limit holds again."""
    names = usual_limits(config)
    if name not in names:
        message = f"There is no quota {shown(name)}.{did_you_mean(name, names)}"
        raise invalid("name", message, f"Choose from: {', '.join(names)}.")
    if rows is not None and not 0 <= rows <= MOST_DAILY_ROWS:
        raise invalid("rows", f"{rows} is not a possible limit.", f"Give a number from 0 to {MOST_DAILY_ROWS:,}.")
    change_member(state, email, limit=(name, rows))
