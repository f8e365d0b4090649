import json
from dataclasses import replace

import pytest

from tablegate.cells.column import Column
from tablegate.cells.types import cell_type
from tablegate.errors import Refusal
from tablegate.sql.fields import Field
from tablegate.sql.renaming import rename_field
from tablegate.sql.table import guard_tree, parse_filter
from tablegate.sql.tree import Select
from tablegate.stores.engine_errors import EngineError
from tablegate.tables.storage import sources
from tablegate.tools.call import refusal_for
from tests.sql.cases import cases_in
from tests.sql.sample_table import FIELDS, TABLE, WORKSPACE, guard_select, select

STAGE = next(field for field in FIELDS if field.key == "stage")


@pytest.mark.parametrize("case", cases_in("table_cases.jsonl"))
def test_a_condition_gets_exact_rows_or_a_clear_refusal(table, case):
    if "rows" in case:
        query, rows = select(table, case["condition"], case["columns"])
        # As JSON, so that 1 is not taken for true.
        assert json.dumps(rows) == json.dumps(case["rows"])
        if "labels" in case:
            assert [output.label for output in query.outputs] == case["labels"]
        return
    with pytest.raises((Refusal, EngineError)) as raised:
        select(table, case["condition"], case["columns"])
    refusal = refusal_for(raised.value)
    assert (refusal.code, refusal.details.get("field")) == (case["error"], case.get("field"))
    assert case["mentions"].lower() in f"{refusal.message} {refusal.remedy}".lower()


def test_an_output_knows_its_field_only_while_the_value_is_the_fields_own():
    query = guard_select("WHERE done GROUP BY stage", ["stage AS s", "max(due)", "lower(stage)"], FIELDS)
    assert [output.field and output.field.key for output in query.outputs] == ["stage", "due", None]
    assert [field.key for field in query.fields_read] == ["stage", "due", "done"]
    assert query.grouped


def test_the_widest_table_can_be_read_whole_and_summed_by_long_names(table):
    amounts = (cell_type(Column(n, n, f"{'ก' * 60} {n}", "currency"), WORKSPACE) for n in range(200))
    wide = [replace(cell.field(), key=f"c{n}") for n, cell in enumerate(amounts)]
    for columns in ([field.name for field in wide], [f"sum(c{n} * 1.1) AS t{n}" for n in range(200)]):
        query = guard_select("id = 3", columns, [FIELDS[0], *wide])
        (row,) = table.read(query.sql(sources.matching(TABLE, query), 50, 0)).rows
        assert len(row) == 200
        assert row[4] in ("1200", "1320")


def test_a_filter_stays_one_term_beside_others(table):
    sql = guard_select("WHERE stage = 'open' OR cost > 1", None, FIELDS).where
    assert table.read(f"SELECT id FROM {sources.rows(TABLE, 'id > 2')} AND {sql} ORDER BY id").rows == [[3], [5]]


@pytest.mark.parametrize(
    "condition",
    ["", " -- nothing", "WHERE", "true LIMIT 1", "true OFFSET 0", "true ORDER BY id", "GROUP BY id", "count() > 1"],
)
def test_a_filter_is_a_where_alone_and_is_required(condition):
    with pytest.raises(Refusal) as raised:
        guard_tree(Select(where=parse_filter(condition, FIELDS)), FIELDS)
    assert raised.value.details["field"] == "condition"


@pytest.mark.parametrize(
    ("text", "renamed"),
    [
        ("stage", 'Deal "Phase"'),
        ("WHERE STAGE = 'stage' /* stage */ ORDER BY `Stage` DESC", "WHERE @ = 'stage' /* stage */ ORDER BY @ DESC"),
        ("lower(stage) AS stage", "lower(@) AS stage"),
        ("score AS stage", "score AS stage"),
        ("stage IS NULL", "@ IS NULL"),
        ("NOT stage", "NOT @"),
        ("Stage Name", "Stage Name"),
        ("Cost (Stage)", "Cost (Stage)"),
        ("Stage/Step", "Stage/Step"),
    ],
)
def test_a_rename_changes_references_and_nothing_else(text, renamed):
    fields = [*FIELDS, Field("Stage/Step", "stage_step", "1", "integer")]
    assert rename_field(text, STAGE, 'Deal "Phase"', fields) == renamed.replace("@", '"Deal \\"Phase\\""')


def test_a_rename_leaves_names_that_mean_an_alias():
    columns = ["max(stage) AS stage", "lower(stage)"]
    texts = [*columns, "WHERE stage != 'Won' HAVING min(stage) < stage ORDER BY stage"]
    assert [rename_field(text, STAGE, "P", FIELDS, columns) for text in texts] == [
        'max("P") AS stage',
        "lower(stage)",
        'WHERE "P" != \'Won\' HAVING min("P") < stage ORDER BY stage',
    ]
