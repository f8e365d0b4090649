"""Which checks a folder and a stack get. One that fails doesn't stop the others."""

import os
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from functools import cache, partial
from typing import NamedTuple

from botocore.exceptions import BotoCoreError, ClientError

from tablegate.access.members import current_members
from tablegate.errors import Refusal
from tablegate.stores.clickhouse import Engine
from tablegate.stores.engine_errors import EngineError
from tablegate.stores.state import StateUnavailable
from tablegate_local.checks import aws, clickhouse, datasets, grants, rows_table, workspace
from tablegate_local.checks.clickhouse import OpenEngine
from tablegate_local.checks.fault import Fault, Skipped
from tablegate_local.checks.round_trip import RoundTrip
from tablegate_local.clickhouse_server import server_engine
from tablegate_local.clickhouse_users import joinable, stack_users
from tablegate_local.stack import stack_outputs
from tablegate_local.target import Target

Check = Callable[[], Iterable[Fault]]
_CLEARING_UP = "Clearing up"


class Outcome(NamedTuple):
    subject: str
    faults: list[Fault]
    skipped: str = ""


def examine(target: Target) -> Generator[Outcome, None, None]:
    """Closing it early clears up too."""
    if target.config_fault:
        yield Outcome("Configuration", [Fault(target.config_fault, "Mend the file. It is taken up at once.")])
    with ExitStack() as opened:
        checks = _stack_checks(target, target.stack, opened) if target.stack else _folder_checks(target)
        clear_up = checks.pop(_CLEARING_UP, None)
        try:
            for subject, check in checks.items():
                yield _outcome(subject, check)
        finally:
            cleared = [_outcome(_CLEARING_UP, clear_up)] if clear_up else []
        yield from cleared


def _folder_checks(target: Target) -> dict[str, Check]:
    def opened() -> Engine:
        try:
            return target.deployment.engine
        except Refusal as busy:
            raise Skipped(f"{busy.message} {busy.remedy}") from None

    disk: dict[str, Check] = {"Disk": partial(workspace.room, target.require_folder().disk)}
    if not _has_own_user():
        return disk | _common_checks(target, opened, opened)
    server = clickhouse.Server(target.deployment.open_engine)
    engine = partial(server.unless_silent, target.deployment.open_engine)
    return {
        **disk,
        "ClickHouse server": server.faults,
        **_common_checks(target, engine, engine),
        "Deduplication": lambda: clickhouse.deduplication(engine()),
        _CLEARING_UP: lambda: clickhouse.clear_rows(engine(), is_administrator=True),
    }


def _stack_checks(target: Target, name: str, opened: ExitStack) -> dict[str, Check]:
    deployment, outputs, config = target.deployment, stack_outputs(name), target.deployment.config
    users = cache(lambda: stack_users(outputs, config))

    @cache
    def engine_of(role: str) -> Engine:
        return opened.enter_context(closing(server_engine(getattr(users(), role).url)))

    def widest(role: str) -> OpenEngine:
        # A function's user sees only what it was granted, so it can't tell a missing column from a missing grant.
        return deployment.open_engine if _has_own_user() else partial(engine_of, role)

    def as_user(role: str) -> Engine:
        return server.unless_silent(partial(engine_of, role))

    def clear_up() -> Iterable[Fault]:
        round_trip.close()
        return clickhouse.clear_rows(rows(), is_administrator=_has_own_user())

    server = clickhouse.Server(widest("table_reader"))
    sources, rows = (partial(server.unless_silent, widest(role)) for role in ("dataset_reader", "table_reader"))
    round_trip = RoundTrip(deployment, partial(as_user, "table_writer"))
    return {
        "Deployed configuration": lambda: aws.deployed_config(outputs, config),
        "State table": lambda: aws.state_table(outputs["StateTable"]),
        "Lambda's concurrency": aws.concurrency,
        "ClickHouse server": server.faults,
        **_common_checks(target, sources, rows),
        "Sign-in": lambda: aws.user_pool(outputs.get("UserPoolId"), deployment.state, name),
        "ClickHouse's dataset reader": lambda: grants.reader(
            as_user("dataset_reader"), users().dataset_reader, config, config.datasets
        ),
        "ClickHouse's query reader": lambda: grants.reader(
            as_user("query_reader"), users().query_reader, config, joinable(config)
        ),
        "ClickHouse's table reader": lambda: grants.table_user(as_user("table_reader"), users().table_reader),
        "ClickHouse's table writer": lambda: grants.table_user(as_user("table_writer"), users().table_writer),
        "Deduplication": lambda: clickhouse.deduplication(as_user("table_writer")),
        **round_trip.checks(),
        _CLEARING_UP: clear_up,
    }


def _has_own_user() -> bool:
    return bool(os.environ.get("TABLEGATE_CLICKHOUSE_URL"))


def _common_checks(target: Target, sources: OpenEngine, rows: OpenEngine) -> dict[str, Check]:
    deployment, option = target.deployment, f" --stack {target.stack}" if target.stack else ""
    create = f"Run `tablegate setup{option}`." if target.stack else "Start `tablegate serve` once."

    def dataset(view: str) -> Iterable[Fault]:
        return datasets.source(sources(), view, deployment.config.datasets[view], option)

    def row_filter(view: str) -> Iterable[Fault]:
        return datasets.row_filter(sources, view, deployment.config.datasets[view], current_members(deployment.state))

    filtered = [view for view, each in deployment.config.datasets.items() if each.row_filter is not None]
    return {
        "Admins": lambda: workspace.admins(deployment.state, option),
        "Readers": lambda: workspace.readers(deployment, option),
        **{f"Dataset {view}": partial(dataset, view) for view in deployment.config.datasets},
        **{f"Row filter of {view}": partial(row_filter, view) for view in filtered},
        "Tables' rows": lambda: rows_table.layout(rows(), create),
        **{f"Database {key}": partial(workspace.containers, deployment, key) for key in deployment.config.databases},
    }


def _outcome(subject: str, check: Check) -> Outcome:
    faults: list[Fault] = []
    try:
        for fault in check():
            faults.append(fault)
    except Skipped as reason:
        return Outcome(subject, faults, str(reason))
    except EngineError as error:
        faults.append(_engine_fault(error))
    except (BotoCoreError, ClientError, StateUnavailable) as error:
        cause = error.__cause__ if isinstance(error, StateUnavailable) else None
        faults.append(Fault(f"AWS: {cause or error}", "Check that it exists, and that your credentials may read it."))
    except Refusal as refusal:
        faults.append(Fault(refusal.message, refusal.remedy))
    return Outcome(subject, faults)


def _engine_fault(error: EngineError) -> Fault:
    problem = error.for_operator
    if error.code is None:
        return Fault(problem, "Check the address, and that the server runs and lets this machine in.")
    if error.is_wrong_password:
        return Fault(problem, f"If the user is yours, correct TABLEGATE_CLICKHOUSE_URL. Otherwise: {grants.REGRANT}")
    return Fault(problem, "Mend what ClickHouse names, then run this again.")
