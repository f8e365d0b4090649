import io
import subprocess
import sys
from datetime import UTC, datetime
from typing import NamedTuple
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tablegate.errors import Refusal
from tablegate.reading import delimited, spelled
from tablegate.reading.evidence import Judge
from tablegate.reading.files import Request, open_table
from tablegate.reading.hints import Hints
from tests.support.files import workbook

CLEAN = "name,city,total\nÖzlem,Köln,12.5\nJane,,3\nOmar,Lyon,7\n"
ROWS = [["Özlem", "Köln", "12.5"], ["Jane", None, "3"], ["Omar", "Lyon", "7"]]


class Sheet(NamedTuple):
    names: list
    rows: list
    notes: list
    content: object
    judge: Judge


def sheet_of(content, expected=(), on_odd=None, **hints):
    file = io.BytesIO(content if isinstance(content, bytes) else content.encode())
    with open_table(file, "a.csv", Request(Hints(**hints), expected, on_odd=on_odd)) as table:
        read = table.read(names := list(table.names.values()))
        cells = zip(*(column.to_list() for column in read.columns.values()), strict=True)
        rows = list(zip((line for lines in read.lines for line in lines), map(list, cells), strict=True))
        return Sheet(names, rows, table.source.notes, read, Judge(read, Hints(**hints), table.source.separator))


def canonical(kind, *cells, beside="x", separator="|", **hints):
    lines = (f'"{cell}"{separator}"{beside}"\n' for cell in cells)
    sheet = sheet_of(f"value{separator}other\n" + "".join(lines), header_line=1, **hints)
    column = spelled.prepared(sheet.content.columns["value"], kind).column
    return (spelled.numbers if kind == "number" else spelled.dates)(
        column, sheet.judge.spelling(column, kind)
    ).to_list()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.rstrip(),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.replace("Lyon", ' "Lyon" '),
        CLEAN.replace("3\n", "3,,\n"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\nJane", "\n   \nJane"),
        CLEAN.replace("\n", ",\n"),
        CLEAN + ",,\n,,\n",
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", ", ", " , ")),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Sales, by city\n\n" + CLEAN,
        "Sales,,\n" + CLEAN,
        "Exported by,Jane,\nOn,2024-01-31,\n,,\n" + CLEAN,
        "Who,,What\n" + CLEAN,
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(content):
    sheet = sheet_of(content)
    assert sheet.names == ["name", "city", "total"]
    assert [cells for _, cells in sheet.rows] == ROWS


def test_a_row_has_the_number_of_its_first_line():
    sheet = sheet_of('Title\n\na,b\n1,"x\ny"\n\n2,z\n')
    assert sheet.rows == [(4, ["1", "x\ny"]), (7, ["2", "z"])]
    assert "line 3" in sheet.notes[0]


def test_spaces_are_kept_only_inside_quotes():
    assert list(sheet_of('a,b,c\n" x ""y"" ", z , " w"\n').rows) == [(2, [' x "y" ', "z", " w"])]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("a;b\n1,5;2,5\n3,5;4,5\n", ["a", "b"]),
        (",a,b\n0,x,y\n1,z,w\n", ["column_1", "a", "b"]),
        ('"Due\n  date",2024\nx,1\n', ["Due date", "2024"]),
        ("tags\nred\nred;blue\ngreen\n", ["tags"]),
        ("url\nhttp://a|b\nhttp://c|d\nhttp://e\n", ["url"]),
        ("id,tags\n1,a;b;c\n2,d;e;f\n", ["id", "tags"]),
    ],
)
def test_the_header_gives_tidy_names(content, names):
    assert sheet_of(content).names == names


def test_expected_names_find_a_header_that_could_not_be_guessed():
    assert sheet_of("Report,Staff\nName,City\nJane,Köln\n", ["name", "city"]).names == ["Name", "City"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        (CLEAN.encode("cp1252"), "Line 2 is not UTF-8 text. Choose the encoding that shows it rightly: 'Özlem' with"),
        ("a,b\n1,Москва\n".encode("cp1251"), "'Москва' with --encoding cp1251"),
        ("a,b\n1,東京都\n".encode("cp932"), "'東京都' with --encoding cp932"),
        pytest.param(workbook(Data=[["a"], *[[]] * 9000, [None] * 9000 + [1]]), "used area is over", id="stray cell"),
        (b"PK\x03\x04\x14", "no workbook, or it is damaged"),
        (CLEAN + "Ann,Rome,1,2\n", "Line 5 has 4 cells, and the header has 3"),
        (CLEAN + "Ann,Rome\n", "Line 5 has 2 cells"),
        (CLEAN + 'Ann,"Rome,1\nBo,Oslo,2\n', "Line 5 opens a quote"),
        (CLEAN + "Total,,22.5\n", "--skip-line 5"),
        (CLEAN + "Total,,22.5\nSource: the till,,\n", "Line 5 looks like a row of totals"),
        (CLEAN + ",Subtotal,22.5\nAnn,Rome,1\n", "Line 5 looks like a row of totals"),
        (CLEAN + "East Total,,22.5\nAnn,Rome,1\nGrand Total,,23.5\n", "--skip-line 5 --skip-line 7,"),
        (CLEAN.replace("total\n", "total\n,,-\n"), "Line 2 looks like units"),
        (CLEAN.replace("total\n", "total\n,,EUR\n"), "Line 2 looks like units"),
        (CLEAN.split("\n", 1)[1], "'12.5' looks like a value"),
        ("name\nDoe, John\nRoe, Jane\n", "could be line 1 or line 2"),
        ("a,b,A\n1,2,3\n", "columns 1 and 3 are both named"),
    ],
)
def test_what_cannot_be_read_safely_is_refused_with_its_cause(content, words):
    with pytest.raises(Refusal) as refused:
        list(sheet_of(content).rows)
    assert words in f"{refused.value.message} {refused.value.remedy}"


def test_a_name_that_only_ends_in_total_is_a_row_like_any_other():
    assert len(sheet_of(CLEAN + "Colgate Total,,2\nTotal,Paris,3\n").rows) == 5


def test_nobody_is_born_in_the_future():
    year = datetime.now(UTC).year + 5
    sheet = sheet_of(f"Date of Birth,due\n1/31/{year % 100},1/31/{year % 100}\n1/31/05,1/31/05\n")
    assert [spelled.dates(column, "mdy").to_list() for column in sheet.content.columns.values()] == [
        [f"{year - 100}-01-31", "2005-01-31"],
        [f"{year}-01-31", "2005-01-31"],
    ]


def test_hints_settle_what_was_refused():
    content = "name,total\n,EUR\nA,1\nB,n/a\nTotal,3\n"
    sheet = sheet_of(content, skip_lines=frozenset({2}), keep_totals=True, nulls=frozenset({"n/a"}))
    assert list(sheet.rows) == [(3, ["A", "1"]), (4, ["B", None]), (5, ["Total", "3"])]


def test_ragged_rows_can_be_collected_while_the_others_are_read():
    ragged = []
    rows = sheet_of(CLEAN + 'Ann\n"Bo" B,Oslo,2\nCy,"Ro,1\nDi,"Bonn",2\n', on_odd=ragged.append).rows
    assert ([each.line for each in ragged], [line for line, _ in rows]) == ([5, 6, 7], [2, 3, 4, 8])


CELLS = {"": None, "a": "a", " b ": "b", '"c"': "c", '" d"': " d", '"e,\nf"': "e,\nf", '"g""h"': 'g"h', '""': None}
CELLS |= {'5" disk': '5" disk', "\u00a0": None, "\ufeffi": "\ufeffi", '"j\r\n"': "j\r\n", ' "n"': "n", '"o" ': "o"}
LINES = st.tuples(*[st.sampled_from(list(CELLS))] * 2, st.sampled_from(["\n", "\r\n", "\r", ",\n", "\n\n", ',"x"y\n']))


@settings(max_examples=150)
@given(st.lists(LINES, max_size=8), st.sampled_from([7, 16, 40, 1000]))
@example([('5" disk', '"e,\nf"', "\n")] * 4, 16)
def test_rows_and_their_lines_are_those_written_wherever_the_file_is_cut(lines, stretch):
    text, rows, odd, found = "x,y\n", [], [], []
    for a, b, end in lines:
        line = len(text.splitlines()) + 1
        if "x" in end:
            odd.append(line)
            text += f"a,a{end}"
        else:
            rows += [(line, [CELLS[a], CELLS[b]])] * bool(CELLS[a] or CELLS[b])
            text += f"{a},{b}{end}"
    with patch.object(delimited, "STRETCH_BYTES", stretch):
        assert sheet_of(text, ["x", "y"], found.append, separator=",").rows == rows
    assert [each.line for each in found] == odd


@pytest.mark.parametrize(
    ("kind", "cells", "expected"),
    [
        ("number", ["1,234", "1,234.50", "(3)", "4-", "−.5"], ["1234", "1234.50", "-3", "-4", "-0.5"]),
        ("number", ["1.200 €", "-3,50 €", "€ 2,5", "$4", "n/a"], ["1200", "-3.50", "2.5", None, None]),
        ("number", ["1.234", "12,5", "1\u202f234,5", "1,5E+03", "x"], ["1234", "12.5", "1234.5", "1500", None]),
        ("number", ["1'234.5", "1,23,456", "+007", "1e-3"], ["1234.5", "123456", "7", "0.001"]),
        ("date", ["01.02.2024", "01.13.2024", "30/02/2024"], ["2024-02-01", None, None]),
        ("date", ["1/2/24 12:05 AM", "1/31/24", "1/13/85"], ["2024-01-02T00:05:00", "2024-01-31", "1985-01-13"]),
        ("date", ["3. März 2024", "1er août 2024", "5 juil. 24"], ["2024-03-03", "2024-08-01", "2024-07-05"]),
        ("date", ["2024/1/31", "31 Jan 2024", "January 31st, 2024", "31-JAN-2024"], ["2024-01-31"] * 4),
        ("date", ["2024-01-31 09:30:00.5+0100"], ["2024-01-31T09:30:00.5+01:00"]),
    ],
)
def test_a_column_settles_its_own_spelling(kind, cells, expected):
    assert canonical(kind, *cells) == expected


def test_an_ambiguous_column_is_refused_until_a_hint_settles_it():
    with pytest.raises(Refusal, match="Line 3, column 'value': '01/02/2024' could be 2024-02-01 or 2024-01-02"):
        canonical("date", "03/03/2024", "01/02/2024")
    with pytest.raises(Refusal, match=r"'1\.234' could be 1\.234 or 1234"):
        canonical("number", "5", "1.234")
    with pytest.raises(Refusal, match="could be"):
        canonical("date", "01/02/2024", "01/13/2024")
    with pytest.raises(Refusal, match="could be 2031-01-25 or 2025-01-31"):
        canonical("date", "25/01/31", "25/02/14")
    assert canonical("date", "01/02/2024", dates="mdy") == ["2024-01-02"]
    assert canonical("number", "1.234", decimal="comma") == ["1234"]


def test_the_other_columns_and_the_separator_count_as_evidence():
    assert canonical("date", "01/02/2024", "03/04/2024", beside="1/31/2024") == ["2024-01-02", "2024-03-04"]
    assert canonical("number", "1.200", "25.000", "1.5", beside="9,90") == ["1200", "25000", None]
    assert canonical("number", "1.200", "9,90", separator=";") == ["1200", "9.90"]
    with pytest.raises(Refusal, match="could be"):
        canonical("number", "1.200", "25.000", beside="1.5", separator=";")
    with pytest.raises(Refusal, match="could be"):
        canonical("number", "1.200", "25.000", "950", "1.5", "2.5", "3.000", separator=";")


def test_what_every_function_imports_of_the_reader_needs_only_the_standard_library():
    script = "import sys; before = set(sys.modules); import tablegate.reading.names; "
    script += "print({name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "{'tablegate'}"
