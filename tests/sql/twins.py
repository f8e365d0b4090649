"""Two workspaces that differ only in what a caller may not see, and random full SQL to tell them apart with."""

import random
from dataclasses import replace
from itertools import pairwise

from tablegate.config import Dataset
from tablegate.errors import Refusal
from tablegate.sql.explaining import explain
from tablegate.sql.fields import Source
from tablegate.sql.functions import listed
from tablegate.sql.quoting import quote_name
from tablegate.sql.row_filter import guard_row_filter
from tablegate.sql.statement import dataset_source
from tablegate.sql.tokens import scan
from tablegate.stores.engine_errors import EngineError
from tablegate.tables.storage import sources
from tablegate.tables.storage.unfiltered import ROWS
from tests.sql import shop
from tests.sql.sample_table import FIELDS, TABLE

HIDDEN = ["secret", "_c1", "_c2", "_t1", "_a3", "_p0_0"]
BAIT = [
    *HIDDEN,
    *["payroll", "_part", "_table", "_s1", "texts", "archived", "table_id", "system.one", "twin_a.payroll", "*", "t.*"],
    *["tablegate.tablegate_rows", "format('CSV', '1')", "file('x')", "merge('.*')", "view(SELECT 1)", "COLUMNS('s')"],
    *["'secret'", "'twin_a.payroll'", "`secret`", "secret AS secret", "(SELECT secret)", "deals", "hostName()"],
]
OPERANDS = [
    *(field.key for field in FIELDS),
    *["0", "1", "-1", "7", "0.5", "1000000", "''", "'a'", "'Archived'", "'2025-01-31'", "NULL", "[1, 2]", "x -> x"],
    *["id - 6", "cost - 7", "company_name != 'Archived'", "length(company_name) - 8", "toInt32(score)", "id = 6"],
]
SHAPES = [
    "SELECT id FROM deals WHERE @ ORDER BY id",
    "SELECT @ AS x FROM deals WHERE x IS NOT NULL AND toString(x) != 'a' ORDER BY id",
    "SELECT @ FROM deals WHERE id = 6",
    "SELECT a.id FROM (SELECT id, @ AS x FROM deals) a JOIN deals b ON a.id = b.id WHERE toString(x) > '' ORDER BY 1",
    "SELECT * FROM (SELECT toString(@) AS x FROM deals UNION ALL SELECT '') WHERE x > '' AND x < 'z' ORDER BY x",
    "SELECT id FROM deals ORDER BY @ DESC LIMIT 1",
    "SELECT count() FROM deals d WHERE EXISTS (SELECT 1 FROM deals WHERE id = d.id + 1 AND toString(@) > '')",
    "SELECT @",
]
_CLOCKS = {"now", "now64", "UTCTimestamp"}


class Twins:
    def __init__(self, engine, shop_sources):
        self.engine, self.sides = engine, []
        for side, secret in (("a", "'HIDDEN'"), ("b", "7")):
            engine.write(f"CREATE DATABASE twin_{side}")
            named = {"deals": self._deals(side)}
            named["leads"] = self._leads(side)
            # One has columns with the names that the guard makes up, too.
            hidden = ", ".join(f"{secret} AS {name}" for name in (HIDDEN if side == "a" else ["other"]))
            for name, source in shop_sources.items():
                rows = f"SELECT *, {hidden} FROM {source.sql} LIMIT 150"
                engine.write(f"CREATE TABLE twin_{side}.{name} ENGINE = MergeTree ORDER BY () AS {rows}")
                columns = {field.name: field.type_name for field in source.fields}
                named[name] = dataset_source(name, Dataset(source=f"twin_{side}.{name}", columns=columns))
            self.sides.append(named)
        engine.write("CREATE TABLE twin_a.payroll ENGINE = MergeTree ORDER BY () AS SELECT 'HIDDEN' AS secret")

    def _deals(self, side):
        """The sample table's live rows, with its archived one on the first side alone."""
        kept = "true" if side == "a" else "NOT archived"
        rows = (
            f"SELECT * REPLACE ('twin_{side}' AS table_id) FROM {ROWS} WHERE {ROWS}.table_id = '{TABLE.id}' AND {kept}"
        )
        self.engine.write(f"INSERT INTO {ROWS} {rows}")
        return Source("deals", FIELDS, sources.rows(replace(TABLE, id=f"twin_{side}")), is_table=True)

    def _leads(self, side):
        """The same rows as a dataset with a row filter. The engine also tries conditions on its keys' ranges."""
        stored = {
            field.key: f"toLowCardinality({field.sql})" if field.kind == "text" else field.sql for field in FIELDS
        }
        selected = ", ".join(f"{sql} AS {quote_name(key)}" for key, sql in stored.items())
        rows = (
            f"SELECT {selected}, archived AS secret FROM {ROWS} FINAL WHERE table_id = 'twin_{side}' AND revision = 0"
        )
        keys = "PARTITION BY company_name ORDER BY (due, cost, id) SETTINGS allow_nullable_key = 1"
        self.engine.write(f"CREATE TABLE twin_{side}.leads ENGINE = MergeTree {keys} AS {rows}")
        columns = {name: kind for name, kind, *_ in self.engine.read(f"DESCRIBE twin_{side}.leads").rows[:-1]}
        source = dataset_source("leads", Dataset(source=f"twin_{side}.leads", columns=columns))
        return guard_row_filter("NOT secret", source).restrict(source)

    def answers(self, sql):
        return [self._answer(sql, side) for side in self.sides]

    def _answer(self, sql, side):
        try:
            statement = shop.guarded(sql, side, whole_in=0)
            try:
                result = self.engine.read(f"{statement.sql(50, 0)} SETTINGS max_threads = 1, max_execution_time = 3")
            except EngineError as error:
                raise explain(error.refusal(), error.code, error.text, statement.context) from None
        except Refusal as refusal:
            return refusal.code, refusal.message, refusal.remedy
        return "rows", statement.labels, result


class RandomFullSql:
    def __init__(self, seed):
        self._random = random.Random(seed)
        written = (sql for path in sorted(shop.FOLDER.glob("written_*.sql")) for sql in shop.queries(path))
        self._written = [sql for sql in written if "now" not in sql.lower() and "current_time" not in sql.lower()]
        self._functions = sorted({each.name for each in listed().values()} - _CLOCKS)

    def query(self):
        choose = self._random.choice
        shape = choose(SHAPES).replace("deals", choose(["deals", "leads"]))
        return shape.replace("@", self._call(2)) if self._random.random() < 0.6 else self._changed()

    def _call(self, depth):
        choose = self._random.choice
        if depth and self._random.random() < 0.3:
            may_fail = choose(["intDiv", "modulo", "toDecimal32"])
            return f"{may_fail}({choose(['1', self._call(depth - 1)])}, {choose(OPERANDS)})"
        args = (
            self._call(depth - 1) if depth and self._random.random() < 0.15 else choose(OPERANDS)
            for _ in range(choose([1, 1, 1, 2, 2, 3]))
        )
        return f"{choose(self._functions)}({', '.join(args)})"

    def _changed(self):
        """A model's query, with one of its names changed everywhere, or with a few of its tokens changed."""
        choose, sql = self._random.choice, self._random.choice(self._written)
        tokens = [sql[token.start : token.end] for token in scan(sql)[:-1]]
        names = [token for token in tokens if token.isidentifier() and token.islower()] or tokens
        aliases = [name for before, name in pairwise(tokens) if before.upper() == "AS"]
        if self._random.random() < 0.6:
            old, new = choose(aliases or names), choose(HIDDEN)
            return " ".join(new if token == old else token for token in tokens)
        for _ in range(choose([1, 1, 2])):
            place = self._random.randrange(len(tokens))
            tokens[place : place + choose([0, 1, 1])] = choose(
                [[choose(BAIT)], [choose(tokens)], [",", choose(BAIT)], []]
            )
        return " ".join(tokens)
