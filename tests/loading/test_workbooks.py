import io
import re
from struct import pack

import pytest
from xlsxwriter import Workbook

from tablegate.errors import Refusal
from tests.loading.test_reader import sheet_of
from tests.support.files import INPUTS, workbook
from tests.support.workbooks import DIVISION_BY_ZERO, compound, ods, rezipped, xls, xlsb, zipped

# inputs/formats.xls and inputs/formats.ods are `workbook(Data=SHEET)`, as LibreOffice 7.4 saved it.
CASES = [
    (0.15, "0%", "15%"),
    (0.125, 10, "12.5%"),
    (-0.07, "0.0%_);[Red]\\(0.0%\\)", "-7%"),
    (15, '0.0"%"', "15"),
    (15, "0_%", "15"),
    (123, "00000", "00123"),
    (123, "00000_)", "00123"),
    (1234567, "00000", "1234567"),
    (1.5, "00000", "1.5"),
    (123, "00.00", "123"),
    (12345678, "000-00-0000", "012-34-5678"),
    (1234567890, "000\\.000\\.000\\-00", "012.345.678-90"),
    (301234567, "(000) 000-0000", "(030) 123-4567"),
    (1701234, '"0"#', "01701234"),
    (1234, "[<=99999]00000;00000\\-0000", "01234"),
    (12345678, "[<=99999]00000;00000\\-0000", "01234-5678"),
    (5, "#,##0.00 [$€-407]", "5 €"),
    (5, "$#,##0.00_);($#,##0.00)", "5 $"),
    (-5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "-5 $"),
    (5, "#,##0.00\\ \\k\\r", "5 kr"),
    (5, "#,##0.00\\ _€", "5"),
    (5, '0 "kg"', "5"),
    (45000, "yyyy-mm-dd", "2023-03-15"),
    (45000.5, "yyyy-mm-dd hh:mm", "2023-03-15 12:00:00"),
    (0.75, "hh:mm", "18:00:00"),
    (0.25, "[h]:mm", "6:00:00"),
    (1.5, "[h]:mm", "36:00:00"),
    ("007", "0%", "007"),
    (True, "General", "true"),
]
SHEET = [[], [None, "case", "value"], *([None, f"case {n}", case[:2]] for n, case in enumerate(CASES))]
WRITERS = pytest.mark.parametrize("write", [workbook, xlsb, xls])
TEXT = '<table:table-cell office:value-type="string" {}><text:p>{}</text:p></table:table-cell>'
NUMBER = '<table:table-cell office:value="7" office:value-type="float" {}/>'


def row(*cells, attributes=""):
    return f"<table:table-row {attributes}>{''.join(cells)}</table:table-row>"


HEADER = row(TEXT.format("", "a"), TEXT.format("", "b"))


def values(content, *expected, **hints):
    return [cells for _, cells in sheet_of(content, expected, **hints).rows]


@pytest.mark.parametrize(
    "content",
    [workbook(Data=SHEET), xlsb(Data=SHEET), xls(Data=SHEET)]
    + [(INPUTS / name).read_bytes() for name in ("formats.xls", "formats.ods")],
    ids=["xlsx", "xlsb", "xls", "saved xls", "saved ods"],
)
def test_a_sheet_reads_the_same_however_it_was_saved(content):
    sheet = sheet_of(content)
    assert sheet.names == ["case", "value"]
    assert sheet.rows == [(n + 3, [f"case {n}", case[2]]) for n, case in enumerate(CASES)]


@WRITERS
def test_each_sheet_has_its_own_formats(write):
    content = write(Köln=[["a", "b"], [(1, "0%"), 2]], Lyon=[["c", "d"], [1, (123456789, '0#" "##" "##" "##" "##')]])
    assert values(content, sheet="Köln") == [["100%", "2"]]
    assert values(content, "c", "d") == [["1", "01 23 45 67 89"]]


@pytest.mark.parametrize("write", [xlsb, xls])
def test_an_error_is_not_an_empty_cell(write):
    assert values(write(Data=[["a", "b"], [1, DIVISION_BY_ZERO]])) == [["1", "#DIV/0!"]]


@pytest.mark.parametrize("write", [workbook, xls])
def test_a_day_before_1900_is_that_day(write):
    assert values(write(Data=[["a", "b"], [(-3, "yyyy-mm-dd"), (-3, "0.0")]])) == [["1899-12-27", "-3"]]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (rb' r="[A-Z]*[0-9]+"', b""),
        (rb'<c (r="\w+") (s="\w+")', rb"<c \2 \1"),
        (rb'<dxfs count="0"/>', b'<dxfs><dxf><numFmt numFmtId="164" formatCode="0%"/></dxf></dxfs>'),
    ],
    ids=["no addresses", "style first", "conditional format"],
)
def test_an_xlsx_file_as_other_programs_write_it(old, new):
    content = workbook(Data=[["a", "b"], [1, (123, "00000")]])
    assert values(rezipped(content, lambda xml: re.sub(old, new, xml))) == [["1", "00123"]]


def test_an_ods_cell_takes_its_format_from_its_row_or_its_column_and_through_parents():
    styles = """
        <number:number-style style:name="N"><number:number number:min-integer-digits="3"/></number:number-style>
        <style:style style:name="code" style:family="table-cell" style:data-style-name="N"/>
        <style:style style:name="bold" style:family="table-cell" style:parent-style-name="code"/>"""
    columns = '<table:table-column/><table:table-column table:default-cell-style-name="code"/>'
    pair = NUMBER.format('table:number-columns-repeated="2"')
    rows = [
        row(pair, attributes='table:number-rows-repeated="2"'),
        row(pair, attributes='table:default-cell-style-name="code"'),
        row(
            NUMBER.format('table:style-name="bold" table:formula="of:=IF(2>1;7)"'),
            NUMBER.format('table:style-name="x"'),
        ),
        row(
            '<table:table-cell table:number-columns-repeated="16384"/>',
            attributes='table:number-rows-repeated="999999"',
        ),
    ]
    expected = [["7", "007"], ["7", "007"], ["007", "007"], ["007", "7"]]
    assert values(ods(columns + HEADER + "".join(rows), styles)) == expected


def with_formulas(*results):
    file = io.BytesIO()
    with Workbook(file) as book:
        (sheet := book.add_worksheet()).write_row(0, 0, ["a", "b"])
        for line, result in enumerate(results, 1):
            sheet.write(line, 0, line)
            sheet.write_formula(line, 1, f"=A{line + 1}-1", value=result)
    return file.getvalue()


def test_a_formula_may_rightly_give_0():
    assert values(with_formulas(0, 1)) == [["1", "0"], ["2", "1"]]
    assert values(rezipped(with_formulas(0), lambda xml: xml.replace(b'fullCalcOnLoad="1"', b""))) == [["1", "0"]]


STRAY = [["a"], *[[]] * 9000, [None] * 9000 + [1]]
SMALL = [["a", "b"], [1, 2]]
REPEATED = 'table:number-rows-repeated="1000000"'
FAULTS = {
    "stray xlsb cell": (xlsb(Data=STRAY), "used area is over"),
    "false dimension": (rezipped(workbook(Data=STRAY), lambda xml: re.sub(rb"A1:\w+", b"A1:A2", xml)), "area is over"),
    "repeated cells": (
        ods(row(NUMBER.format('table:number-columns-repeated="99"'), attributes=REPEATED)),
        "used area is over",
    ),
    "repeated text": (ods(row(TEXT.format("", "x" * 999), attributes=REPEATED)), "unpacks to more"),
    "repeated spaces": (ods(row(TEXT.format("", '<text:s text:c="9999999999"/>'))), "unpacks to more"),
    "no value": (ods(HEADER + row(NUMBER.format(""), '<table:table-cell table:formula="of:=1"/>')), "formula in B2"),
    "0 for a value": (with_formulas(0, 0), "formula in B2"),
    "far xls date": (xls(Data=[["a"], [(1e12, 14)]]), "Line 2 has a date"),
    "xlsx password": (compound("EncryptedPackage", b""), "has a password"),
    "xls password": (xls(Data=SMALL).replace(pack("<HHH", 0x42, 2, 1200), pack("<HHH", 0x2F, 2, 0)), "has a password"),
    "ods password": (ods(HEADER, manifest="<manifest:encryption-data/>"), "has a password"),
    "cut xls": (xls(Data=SMALL)[:1600], "damaged"),
    "endless xls": (xls(Data=SMALL).replace(pack("<iQ", 2, 4096), pack("<iQ", 2, 2**32 - 1)), "damaged"),
    "cut xlsb": (rezipped(xlsb(Data=SMALL), lambda part: part[:-9] if part[:2] == b"\x81\x01" else part), "damaged"),
    "cut ods": (rezipped(ods(HEADER * 2), lambda part: part.partition(b"</table:table>")[0]), "damaged"),
    "a document": (compound("WordDocument", b""), "no workbook"),
    "an archive": (zipped({"a.csv": "a,b"}), "no workbook"),
}


@pytest.mark.parametrize(("content", "message"), FAULTS.values(), ids=FAULTS)
def test_a_workbook_that_cannot_be_read_says_why(content, message):
    with pytest.raises(Refusal, match=message):
        sheet_of(content)


def test_a_stray_cell_on_another_sheet_only_makes_one_choose():
    content = xlsb(Data=SMALL, Other=STRAY)
    with pytest.raises(Refusal, match="several sheets"):
        sheet_of(content, ["a", "b"])
    assert values(content, sheet="Data") == [["1", "2"]]
