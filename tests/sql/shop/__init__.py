"""An invented shop, and queries that models wrote for it from its schema alone, without running them."""

import math
from pathlib import Path

from tablegate.config import Dataset
from tablegate.errors import invalid
from tablegate.sql.parse import Parser
from tablegate.sql.profiles import FULL
from tablegate.sql.statement import dataset_source, guard_statement

FOLDER = Path(__file__).parent
DATABASE = "shop"


def statements():
    """They make and fill the tables, in the database that is in use."""
    return [
        line.rstrip(";") for name in ("schema.sql", "rows.sql") for line in (FOLDER / name).read_text().splitlines()
    ]


def tables():
    return [each.split()[2] for each in statements() if each.startswith("CREATE")]


def queries(path):
    parts = (part.strip().rstrip(";") for part in path.read_text().split("\n----"))
    return [part.partition("\n")[2] for part in parts if part]


def load(engine):
    """Gives the tables as sources, by name."""
    with engine.operator() as client:
        for statement in (f"CREATE DATABASE {DATABASE}", f"USE {DATABASE}", *statements(), "USE default"):
            client.command(statement)
    columns = {}
    for table, name, kind in engine.read(
        f"SELECT table, name, type FROM system.columns WHERE database = '{DATABASE}'"
    ).rows:
        columns.setdefault(table, {})[name] = kind
    return {
        name: dataset_source(name, Dataset(source=f"{DATABASE}.{name}", columns=each)) for name, each in columns.items()
    }


def guarded(sql, sources, whole_in=10**9):
    def find(name):
        if ".".join(name) not in sources:
            raise invalid("sql", "Unknown source.", "")
        return sources[".".join(name)]

    return guard_statement(Parser(sql, FULL).statement(), FULL, find, whole_in)


def same_rows(ours, theirs):
    """In any order, and with numbers equal to nine digits, since a sum of floats depends on its order."""
    return sorted(map(_plain, ours), key=repr) == sorted(map(_plain, theirs), key=repr)


def _plain(value):
    if isinstance(value, dict):
        return _plain(list(value.items()))
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    try:
        number = float(value)
    except (TypeError, ValueError):
        return value
    return f"{number + 0:.9g}" if math.isfinite(number) else str(number)
