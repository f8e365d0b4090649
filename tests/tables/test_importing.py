"""Random tables in the conventions of several countries, with some rows spoilt."""

import csv
import io
import random
from datetime import date, timedelta
from decimal import Decimal

import pytest

from tablegate.cells.base import BadCell
from tablegate.errors import Refusal
from tablegate.tables.exchange.mapping import Choices, Records
from tablegate.tables.exchange.sheet import open_sheet
from tablegate.tables.exchange.uploads import Upload
from tests.support.tables import Sheet

COLUMNS = [{"name": "Name", "type": "text"}, {"name": "Price", "type": "currency"}, {"name": "Size", "type": "number"}]
COLUMNS += [{"name": "Day", "type": "date"}, {"name": "Due", "type": "date"}]
# The separator, the decimal and grouping marks, and the forms of a date.
COUNTRIES = {
    "US": (",", ".", ",", ["{m}/{d}/{y}", "{m:02}/{d:02}/{s:02}"]),
    "UK": (",", ".", ",", ["{d:02}/{m:02}/{y}", "{d:02}/{m:02}/{s:02}"]),
    "Germany": (";", ",", ".", ["{d:02}.{m:02}.{y}", "{d}.{m}.{s:02}"]),
    "Germany, with commas": (",", ",", ".", ["{d:02}.{m:02}.{y}"]),
    "France": (";", ",", "\u202f", ["{d:02}/{m:02}/{y}"]),
    "Switzerland": (";", ".", "’", ["{d:02}.{m:02}.{y}"]),
    "Netherlands": (";", ",", ".", ["{d}-{m}-{y}"]),
    "Japan": ("\t", ".", ",", ["{y}/{m:02}/{d:02}", "{s:02}/{m:02}/{d:02}"]),
}
TYPOS = ["12.50", "12,50", "1.2.3", "1,234.5", "1.234,5", "x", "13/01/2025", "01/13/2025", "01.13.2025", "1-13-2025"]


def written(chance, country):
    """The file, and the true cells of each row that isn't spoilt, by its name."""
    separator, mark, group, forms = COUNTRIES[country]
    form, count, text = chance.choice(forms), chance.choice([1, 2, 4, 10, 20, 60]), io.StringIO()
    places, largest = [chance.choice([0, 0, 2, 3]) for _ in "ab"], chance.choice([1_000, 100_000, 10**7])
    days, spoilt = chance.choice([12, 28]), chance.sample(range(count), count // 10)
    writer, truth = csv.writer(text, delimiter=separator), {}
    writer.writerow(column["name"] for column in COLUMNS)
    for row in range(count):
        numbers = [Decimal(chance.randrange(largest)).scaleb(-each) for each in places]
        dates = [
            date(chance.randint(2019, 2030), chance.randint(1, 12), 1) + timedelta(chance.randrange(days)) for _ in "ab"
        ]
        cells = [f"{each:,f}".translate({ord(","): group, ord("."): mark}) for each in numbers]
        cells += [form.format(d=each.day, m=each.month, y=each.year, s=each.year % 100) for each in dates]
        if row in spoilt:
            cells = [chance.choice([each, *TYPOS]) for each in cells]
        else:
            truth[f"row {row}"] = [*numbers, *map(date.isoformat, dates)]
        writer.writerow([f"row {row}", *cells])
    return text.getvalue().encode(), truth


@pytest.mark.parametrize("country", COUNTRIES)
def test_no_good_cell_is_ever_read_as_another_value(jane, country):
    table, chance, read, total = Sheet.create(jane, COLUMNS).table(), random.Random(country), 0, 0
    for _ in range(40):
        content, truth = written(chance, country)
        total += len(truth)
        with open_sheet(Upload("a.csv", content), Choices().hints, [each["name"] for each in COLUMNS]) as sheet:
            records = Records(table, sheet, Choices())
        try:
            records.require_settled()
        except Refusal as question:
            assert "could be" in question.message
            continue
        for name, *values in (record.values() for record in records):
            for value, true in zip(values, truth.get(name, ()), strict=name in truth):
                assert isinstance(value, BadCell) or type(true)(value) == true, content.decode()
            read += name in truth and not any(isinstance(value, BadCell) for value in values)
    # Asking about everything would be safe too.
    assert read > total / 5
