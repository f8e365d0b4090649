"""A dataset's declaration against its source."""

from collections.abc import Callable, Collection, Iterator

from tablegate.access.members import Member
from tablegate.config import OWN_DATABASE, Dataset
from tablegate.errors import Refusal, did_you_mean
from tablegate.sql.fields import FILTERED
from tablegate.sql.row_filter import guard_row_filter
from tablegate.sql.statement import dataset_source
from tablegate.stores.clickhouse import Engine
from tablegate.stores.engine_errors import EngineError
from tablegate_local.checks.fault import Fault
from tablegate_local.loading.staging import columns_of


def source(engine: Engine, view: str, dataset: Dataset, stack_option: str) -> Iterator[Fault]:
    database, table = dataset.location
    with engine.operator() as client:
        actual = columns_of(client, database, table)
    unseen = f" If it is there, grant it with `tablegate setup{stack_option} --create-users`." if stack_option else ""
    if not actual:
        own = database == OWN_DATABASE
        fill = f"Run `tablegate dataset load {view} FILE{stack_option}`" if own else "Create it, or correct `source`"
        remedy = f"{fill}, or take [datasets.{view}] out of the configuration.{unseen}"
        yield Fault(f"Found no table or view {database}.{table}.", remedy)
        return
    for name, declared in dataset.columns.items():
        if name not in actual:
            problem = f"Found no column '{name}' in {database}.{table}.{did_you_mean(name, actual)}"
            yield Fault(problem, f"Add the column, or take it out of [datasets.{view}.columns].{unseen}")
        elif "".join(actual[name].split()) != "".join(declared.split()):
            problem = f"The column '{name}' is {actual[name]}, and is declared as {declared}."
            yield Fault(problem, f'Give it as "{actual[name]}" in [datasets.{view}.columns].')


def stored_in(name: str, columns: Collection[str]) -> str:
    """`address.city` is a column's whole name, or a part of the column address."""
    return name if name in columns else name.partition(".")[0]


def row_filter(
    open_engine: Callable[[], Engine], view: str, dataset: Dataset, members: list[Member]
) -> Iterator[Fault]:
    """Its form is checked first, which needs no engine."""
    text, whole = dataset.row_filter or "", dataset_source(view, dataset)
    mend = f"Mend row_filter in [datasets.{view}]. Until then only admins can read the dataset."
    samples = {tuple(each.groups): each for each in (Member("someone@example.com", "member"), *members)}.values()
    try:
        filters = [guard_row_filter(text, whole, each.email, each.groups) for each in samples]
    except Refusal as refusal:
        yield Fault(f"Its row filter is faulty. {refusal.message}", f"{refusal.remedy} {mend}")
        return
    engine = open_engine()
    with engine.operator() as client:
        actual = columns_of(client, *dataset.location)
    if actual and (missing := [name for name in filters[0].columns if stored_in(name, actual) not in actual]):
        yield Fault(
            f"Its row filter reads '{missing[0]}', which its backing table lacks.{did_you_mean(missing[0], actual)}",
            mend,
        )
        return
    try:
        for each in filters if actual else ():
            engine.read(f"SELECT count() FROM {whole.sql} AS {FILTERED} WHERE {each.sql}")
    except EngineError as error:
        if error.refusal().code == "unavailable":
            raise
        yield Fault(f"Its row filter fails. {error.for_operator}", mend)
