"""Nothing goes round the gate. import-linter holds the imports, and this holds what an import doesn't show."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# What would be a way round, and the files that may have it.
ALLOWED = {
    "makes a Table": {"model/gate.py"},
    "sets what a Table shows": {"model/gate.py"},
    "names a partition of tables": {"model/keys.py"},
    "names the rows table": {"config.py", "storage/unfiltered.py", "upkeep/erasing.py", "checks/rows_table.py"},
}


def ways_round(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(func=ast.Name(id="Table")):
                yield "makes a Table"
            case ast.keyword(arg="shows_archived"):
                yield "sets what a Table shows"
            case ast.Call(args=[ast.Constant(value="spaces" | "tables" | "structures" | "heads"), *_], func=func):
                if getattr(func, "id", None) == "Key" or getattr(func, "attr", None) in ("query", "scan"):
                    yield "names a partition of tables"
            case ast.Name(id="ROWS_TABLE"):
                yield "names the rows table"
            case ast.Constant(value=str(text)) if "tablegate_rows" in text:
                yield "names the rows table"


def test_no_source_file_goes_round_the_gate():
    files = [path for folder in ("layers", "functions", "local") for path in (ROOT / folder).rglob("*.py")]
    found = {(path, way) for path in files for way in ways_round(path.read_text())}
    assert found, "not even the gate itself was found"
    assert [(str(path), way) for path, way in found if not str(path).endswith(tuple(ALLOWED[way]))] == []


@pytest.mark.parametrize(
    "source",
    [
        "Table(**item.data)",
        "replace(table, shows_archived=True)",
        "state.get(Key('structures', table_id))",
        "state.query('tables')",
        "read(f'SELECT * FROM {ROWS_TABLE}')",
        "read('SELECT * FROM tablegate.tablegate_rows')",
    ],
)
def test_a_way_round_would_be_noticed(source):
    assert list(ways_round(source))
