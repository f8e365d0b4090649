import datetime as dt
import io
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tablegate.reading import columns, delimited, json_lines
from tests.support.files import INPUTS, workbook

ID = "e0b989e1-f883-4f9b-9984-11eeef739c17"
TEXT = "String"
# A column's cells, its type, and what comes back unless that is the cells themselves.
INFERRED = {
    "zip": (["10115", "01234"], TEXT),
    "phone": (["+4912", "+3312"], TEXT),
    "spaced_phone": (["555 123 456", "555 123 457"], TEXT),
    "card": (["4111111111111111", "12"], TEXT),
    "code": (["1e5", "2E3"], TEXT),
    "version": (["1.9", "1.10"], TEXT),
    "address": (["192.168.100.200", "172.160.100.100"], TEXT),
    "country": (["NO", "NO"], TEXT),
    "two_ways": (["31/01/2024", "01/31/2024"], TEXT),
    "no_century": (["1/31/24", "3/14/85"], "Date", ["2024-01-31", "1985-03-14"]),
    "priced": (["$1.50", "$12"], "Decimal(18, 2)", ["1.5", "12"]),
    "wide_digits": (["１２", "3"], "Int64", [12, 3]),
    "sort_code": (["20-11-45", "30-10-22"], TEXT),
    "release": (["10.11.12", "12.10.14"], TEXT),
    "two_currencies": (["$1", "£2"], TEXT),
    "no_such_day": (["2024-01-31", "2024-02-30"], TEXT),
    "forever": (["2024-01-31", "9999-12-31"], TEXT),
    "huge": (["0." + "1234567890" * 5, "1.5"], TEXT),
    "nearly_uuid": ([ID, "none"], TEXT),
    "count": (["12", "-3"], "Int64", [12, -3]),
    "gaps": (["12.0", ""], "Nullable(Int64)", [12, None]),
    "money": (["1.10", "1,200.55"], "Decimal(18, 2)", ["1.1", "1200.55"]),
    "german": (["1.234", "(0,5)"], "Decimal(18, 1)", ["1234", "-0.5"]),
    "measured": (["0.30000000000000004", "1e-300"], "Float64", [0.30000000000000004, 1e-300]),
    "precise": (["0.12345678901234567891", "1"], "Decimal(38, 20)", ["0.12345678901234567891", "1"]),
    "flag": (["TRUE", "false"], "Bool", [True, False]),
    "day": (["01.02.2024", "31.01.2024 00:00"], "Date", ["2024-02-01", "2024-01-31"]),
    "born": (["1965-03-01", "2001-01-01"], "Date32"),
    "seen": (["2024-01-31T10:00:00+01:00", "2024-02-01"], "DateTime('UTC')",
             ["2024-01-31 09:00:00", "2024-02-01 00:00:00"]),
    "exact": (["1960-01-31 10:00:00.25", ""], "Nullable(DateTime64(3, 'UTC'))", ["1960-01-31 10:00:00.250", None]),
    "key": ([ID, ID], "UUID"),
    "blank": (["", ""], "Nullable(String)", [None, None]),
}  # fmt: skip


def parquet(**values):
    file = io.BytesIO()
    pq.write_table(pa.table(values), file)
    return file.getvalue()


def test_a_type_is_inferred_only_where_nothing_is_lost(operator):
    lines = [["n", *INFERRED], *([str(row), *(case[0][row] for case in INFERRED.values())] for row in (0, 1))]
    output = operator.add("\n".join(map(";".join, lines)))
    expected = {name: (case[1], case[2] if case[2:] else case[0]) for name, case in INFERRED.items()}
    assert operator.table() == {"n": ("Int64", [0, 1])} | expected
    assert "zip is text: on line 3, '01234'" in output


def test_the_last_row_of_a_file_larger_than_memory_counts_too(operator, monkeypatch):
    monkeypatch.setattr(delimited, "STRETCH_BYTES", 2000)
    monkeypatch.setattr(columns, "MOST_BYTES_IN_MEMORY", 5000)
    body = "".join(f"{n},{n},01/{2 if n < 800 else 13:02}/2024,{'1.000' if n < 800 else '0.5'}\n" for n in range(999))
    assert "on line 1001, '007'" in operator.add(f"n,code,day,size\n{body}999,007,01/13/2024,0.5\n")
    table = operator.table()
    assert table["code"] == (TEXT, [*map(str, range(999)), "007"])
    assert (table["day"][1][0], table["size"][1][0]) == ("2024-01-02", "1")


def test_an_ambiguous_file_is_added_once_options_settle_it(operator):
    content = "day,size,month,age\n01/02/2024,1.234,01,n/a\n"
    assert "'01/02/2024' could be 2024-02-01 or 2024-01-02. Say which with --dates" in operator.add(content, fails=True)
    assert "Line 2, column 'size'" in operator.add(content, "--dates", "dmy", fails=True)
    operator.add(content, "--dates", "dmy", "--decimal", "point", "--type", "Month=UInt8", "--null", "n/a")
    assert [values for _, values in operator.table().values()] == [["2024-02-01"], ["1.234"], [1], [None]]


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("UInt8", "255", "256"),
        ("UInt64", "1", "-1"),
        ("Int64", "2.0", "2.5"),
        ("Int64", "1", ""),
        ("Decimal(9, 2)", "1.5000", "1.555"),
        ("Decimal(4, 2)", "99.99", "100"),
        ("Decimal(38, 2)", "1", str(2**128 + 5)),
        ("Float32", "nan", "1e99"),
        ("Date", "1970-01-01", "1969-12-31"),
        ("Date", "2024-01-31 00:00:00", "2024-01-31 09:00:00"),
        ("Date32", "2024-02-29", "2023-02-29"),
        ("DateTime", "2024-01-31 09:00:00.000", "2024-01-31 09:00:00.5"),
        ("DateTime('Europe/Berlin')", "2024-03-31 01:30:00", "2024-03-31 02:30:00"),
        ("Bool", "yes", "maybe"),
        ("UUID", ID.upper(), ID[1:]),
    ],
)
def test_a_value_is_never_rounded_clamped_or_wrapped(operator, kind, good, bad):
    output = operator.add(f"n,value\n1,{good}\n\n2,{bad}\n", "--type", f"value={kind}", fails=True)
    assert f"Line 4, column 'value': {repr(bad) if bad else 'an empty cell'}" in output


def test_json_lines_keep_their_digits_and_their_late_keys(operator):
    content = '{"Id": 9007199254740993, "size": 1.234, "zip": "01234", "tags": ["é", 1.10, {"a": null}]}\n\n'
    operator.add(content + '{"size": 1e2, "Id": 9007199254740994, "zip": "", "ok": true}\n', suffix=".jsonl")
    assert operator.table() == {
        "id": ("Int64", [9007199254740993, 9007199254740994]),
        "size": ("Decimal(18, 3)", ["1.234", "100"]),
        "zip": (TEXT, ["01234", ""]),
        "tags": ("Nullable(String)", ['["é",1.10,{"a":null}]', None]),
        "ok": ("Nullable(Bool)", [None, True]),
    }


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"a": 2,}', "Line 2 is not valid JSON"),
        ('{"a": 2}{"a": 3}', "after its object"),
        ('{"a": 2, "a": 3}', "Line 2 has the key 'a' twice"),
        ('{"a": "\\ud83d"}', "Line 2 holds half of a"),
        pytest.param('{"a": ' + "[" * 2000 + "]" * 2000 + "}", "Line 2 is nested too deeply", id="deep"),
        ("7", "Line 2 is not a JSON object"),
    ],
)
def test_a_bad_json_line_is_named(operator, line, words):
    assert words in operator.add(f'{{"a": 1}}\n{line}\n', suffix=".jsonl", fails=True)


def test_parquet_keeps_its_own_types_and_loads_again(operator):
    content = parquet(
        n=pa.array([1, 2], pa.uint16()),
        zip=pa.array(["10115", "20095"]).dictionary_encode(),
        price=pa.array([Decimal("1.234"), None], pa.decimal128(9, 3)),
        ratio=[0.1, float("inf")],
        born=[dt.date(1965, 3, 1), dt.date(2001, 1, 1)],
        forever=[dt.date(9999, 12, 31), None],
        seen=pa.array([1_700_000_000_123, 0], pa.timestamp("ms", "Europe/Berlin")),
        local=pa.array([1_700_000_000_123_456, 0], pa.timestamp("us")),
        tags=[["a"], []],
        key=pa.array([uuid.UUID(ID).bytes] * 2, pa.uuid()),
    )
    operator.add(content, suffix=".parquet")
    expected = {
        "n": ("UInt16", [1, 2]),
        "zip": (TEXT, ["10115", "20095"]),
        "price": ("Nullable(Decimal(9, 3))", ["1.234", None]),
        "ratio": ("Float64", [0.1, "inf"]),
        "born": ("Date32", ["1965-03-01", "2001-01-01"]),
        "forever": ("Nullable(String)", ["9999-12-31", None]),
        "seen": ("DateTime64(3, 'UTC')", ["2023-11-14 22:13:20.123", "1970-01-01 00:00:00.000"]),
        "local": ("DateTime64(6, 'UTC')", ["2023-11-14 22:13:20.123456", "1970-01-01 00:00:00.000000"]),
        "tags": (TEXT, ['["a"]', "[]"]),
        "key": (TEXT, [ID, ID]),
    }
    assert operator.table() == expected
    operator.load(content, "--replace", suffix=".parquet")
    assert operator.table() == expected
    assert "damaged or cut short" in operator.load(content[:-20], suffix=".parquet", fails=True)


def test_parquet_of_another_type_is_converted_exactly_or_its_row_is_named(operator):
    operator.add("price\n1.25\n")
    assert "Row 2, column 'price': '1.234'" in operator.load(parquet(price=[1.5, 1.234]), suffix=".parquet", fails=True)
    operator.load(parquet(price=[1.5]), suffix=".parquet")
    assert operator.table()["price"][1] == ["1.25", "1.5"]


@pytest.mark.parametrize(
    ("name", "column", "kind", "values"),
    [
        ("prices.csv", "price", "Decimal(18, 2)", ["9.5", "12.5", "100"]),
        ("na-mass.csv", "mass", "Nullable(Int64)", [900, None, 1200]),
        ("quoted-strings.jsonl", "version", TEXT, ["2.0", "3.0"]),
    ],
)
def test_a_column_is_loaded_as_what_it_is(operator, name, column, kind, values):
    output = operator.add((INPUTS / name).read_bytes(), suffix=name)
    assert operator.table()[column] == (kind, values)
    assert ("mass has 'NA', taken for an empty cell" in output) == (None in values)


def test_old_and_nested_parquet_is_loaded_truly_or_refused_by_column(operator):
    assert "can't be written as text" in operator.add((INPUTS / "nested-far-time.parquet").read_bytes(), fails=True)
    operator.add((INPUTS / "int96-year2500.parquet").read_bytes())
    assert "2500-01-01" in str(operator.table())
    operator.name += "b"
    operator.add((INPUTS / "nested-binary.parquet").read_bytes())
    assert '["ab"]' in str(operator.table())


def test_one_typo_stops_the_command_instead_of_making_a_column_text(operator):
    content = "n,price\n1,9.5\n2,12\n3,1O\n4,7\n"
    assert "Line 4, column 'price': '1O' is not a number" in operator.add(content, fails=True)
    assert "keeps its dates in" in operator.add("n,due\n1,45688\n", fails=True)
    operator.add(content, "--skip-line", 4)
    assert operator.table()["price"][1] == ["9.5", "12", "7"]


def test_a_file_that_is_not_unicode_is_loaded_in_the_encoding_that_was_chosen(operator):
    content = "n,city\n1,Łódź\n".encode("cp1250")
    assert "'Łódź' with --encoding cp1250" in operator.add(content, fails=True)
    assert "not an encoding" in operator.add(content, "--encoding", "hex", fails=True)
    operator.add(content, "--encoding", "cp1250")
    assert operator.table()["city"][1] == ["Łódź"]


def test_a_workbook_gives_real_dates_and_keeps_its_codes(operator):
    header = ["n", "zip", "padded", "day", "share", "sum", "paid"]
    rows = [[1, "10115", (1234, "00000"), dt.date(2024, 2, 1), (0.125, "0.0%"), 0.1 + 0.2, True]]
    rows += [[2, "20095", (54321, "00000"), dt.date(1965, 3, 4), (1, "0%"), 1.234, False]]
    content = workbook(Notes=[["Read me"]], Data=[["Sales"], [], header, *rows])
    assert "--sheet 'Notes' or --sheet 'Data'" in operator.add(content, suffix=".xlsx", fails=True)
    operator.add(content, "--sheet", "Data", suffix=".xlsx")
    assert [values for _, values in operator.table().values()][1:] == [
        ["10115", "20095"],
        ["01234", "54321"],
        ["2024-02-01", "1965-03-04"],
        ["0.125", "1"],
        ["0.3", "1.234"],
        [True, False],
    ]


def test_json_lines_are_the_same_in_bulk(operator, monkeypatch):
    monkeypatch.setattr(json_lines, "FIRST_BYTES", 100)
    monkeypatch.setattr(json_lines, "STRETCH_BYTES", 200)
    sizes = ["1.5"] * 20 + ["0.12345678901234567891"] + ["2"] * 20 + ["9007199254740993"] + ["2"] * 20 + ["1e-7"]
    lines = (f'{{"n": {n}, "size": {size}, "code": "0{n}", "ok": true}}\n' for n, size in enumerate(sizes))
    operator.add("".join(lines), suffix=".jsonl")
    table = operator.table()
    assert list(map(Decimal, table["size"][1])) == list(map(Decimal, sizes))
    assert (table["code"][1][-1], table["ok"][0]) == ("062", "Bool")
