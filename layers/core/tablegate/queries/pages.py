"""One page of a guarded statement's rows, in the wire format, and what it costs."""

from dataclasses import dataclass
from math import ceil
from typing import Any

from pydantic_core import to_json

from tablegate.access.quotas import Quota, charge, quotas_for, require_some_left
from tablegate.config import OWN_DATABASE
from tablegate.errors import Refusal
from tablegate.queries.filtering import blame_filters
from tablegate.sql.statement import Statement
from tablegate.sql.wire import wire_converter
from tablegate.stores.engine_errors import EngineError
from tablegate.tools.call import Call, require_answer_fits
from tablegate.tools.dataset import QuotaLeft, ResultColumn
from tablegate.tools.reading import read_guarded

# So that packing many rows into one value gains little.
_BYTES_A_ROW = 256


@dataclass
class Page:
    columns: list[ResultColumn]
    rows: list[list[Any]]
    totals: list[Any] | None
    has_more: bool


def open_quotas(call: Call, statement: Statement) -> list[Quota]:
    """Those of its metered sources. A caller who has spent one can't even learn whether a query fails."""
    config, caller = call.deployment.config, call.caller
    quotas = list(quotas_for(config, _datasets(statement), caller.email, caller.limits).values())
    require_some_left(call.state, quotas, counts=caller.counts)
    return quotas


def read_page(call: Call, statement: Statement, limit: int, offset: int, is_one_of_several: bool = False) -> Page:
    is_one_of_several = is_one_of_several or offset > 0
    try:
        # One row more than the page tells whether there is another.
        result = read_guarded(call, statement.sql(limit + 1, offset, is_one_of_several), statement.context)
    except Refusal as refusal:
        error = refusal.__cause__
        if not isinstance(error, EngineError):
            raise
        blame_filters(call, statement, error)
        raise _not_loaded(call, statement, error) or refusal from error
    if len(result.rows) > limit and statement.may_waver and not is_one_of_several:
        return read_page(call, statement, limit, offset, is_one_of_several=True)
    rows = result.rows[:limit]
    _to_wire([*rows, *filter(None, [result.totals])], result.types, [value.cut for value in statement.values])
    columns = [ResultColumn(name=name, type=kind) for name, kind in zip(statement.labels, result.types, strict=True)]
    return Page(columns, rows, result.totals, len(result.rows) > limit)


def pay(call: Call, statement: Statement, quotas: list[Quota], page: Page, answer: Any) -> list[QuotaLeft]:
    call.note(rows=len(page.rows))
    if not quotas:
        return []
    # Measured at its longest, so that an answer that has been paid for is never refused.
    require_answer_fits([answer, {"quotas": [QuotaLeft(name=quota.name, remaining=quota.limit) for quota in quotas]}])
    cost = cost_of(page.rows, page.totals)[0] if statement.context.profile.is_full else len(page.rows)
    left = charge(call.state, quotas, cost)
    return [QuotaLeft(name=quota.name, remaining=remaining) for quota, remaining in zip(quotas, left, strict=True)]


def cost_of(rows: list[list[Any]], totals: list[Any] | None = None) -> tuple[int, int]:
    """In full SQL, with the bytes that it follows from."""
    size = len(to_json(rows)) + (len(to_json(totals)) if totals else 0)
    return max(len(rows), ceil(size / _BYTES_A_ROW)), size


def note_sources(call: Call, statement: Statement) -> None:
    for source, fields in statement.context.read.items():
        call.note_source("table" if source.is_table else "dataset", source.name, list(fields))


def _datasets(statement: Statement) -> list[str]:
    return [source.name for source in statement.context.read if not source.is_table]


def _to_wire(rows: list[list[Any]], types: list[str], cuts: list[int | None]) -> None:
    for index, (engine_type, cut) in enumerate(zip(types, cuts, strict=True)):
        if convert := wire_converter(engine_type):
            for row in rows:
                row[index] = convert(row[index])
        if cut:
            for row in rows:
                if isinstance(row[index], str):
                    row[index] = row[index][:cut]


def _not_loaded(call: Call, statement: Statement, error: EngineError) -> Refusal | None:
    datasets = {name: call.deployment.config.datasets[name] for name in _datasets(statement)}
    if not datasets:
        return None
    # The guard has checked every name, so one that the engine misses was declared and is gone.
    if error.column_is_missing and "cannot be resolved from table" in error.text:
        message = f"The source of the dataset {' or '.join(datasets)} lacks a column that is declared for it."
        return Refusal("unavailable", message, "Ask an admin to run `tablegate doctor`.")
    if not error.source_is_missing:
        return None
    name = next(
        (name for name, each in datasets.items() if f"'{'.'.join(each.location)}'" in error.text), next(iter(datasets))
    )
    remedy = f"Ask an admin to load it with `tablegate dataset load {name} FILE`."
    if datasets[name].location[0] != OWN_DATABASE:
        remedy = (
            "Ask an admin to create its source table in ClickHouse and load it. `tablegate doctor` names the table."
        )
    return Refusal("unavailable", f"The dataset {name} has not been loaded.", remedy)
