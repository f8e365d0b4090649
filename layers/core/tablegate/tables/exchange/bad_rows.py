"""The rows that an import left out, as a file to mend and send again."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Mapping
from io import StringIO
from pathlib import PurePath
from typing import Any

from tablegate.tables.exchange.formulas import guarded
from tablegate.tables.exchange.mapping import Records
from tablegate.tables.exchange.sheet import FAULT_COLUMN, Sheet
from tablegate.tables.exchange.uploads import Upload


def bad_rows(file_name: str, sheet: Sheet, records: Records, faults: Iterable[Mapping[str, Any]]) -> Upload:
    reasons = defaultdict(list)
    for fault in faults:
        reasons[fault["line"]].append(f"{fault['column']}: {fault['message']}".removeprefix(": "))
    columns = [(each, sheet.texts(each.column)) for each in records.columns if each.name != FAULT_COLUMN]
    rows = {
        line: [(each.converted and each.converted.unmistakable(row)) or texts[row] for each, texts in columns]
        for row, line in enumerate(sheet.lines)
        if line in reasons
    }
    for odd in sheet.odd:
        # Text that was never cut into cells must not pass for the first column's.
        rows[odd.line] = list(odd.cells[sheet.columns[0].name == FAULT_COLUMN :]) if odd.cells[1:] else []
        reasons[odd.line] += [] if odd.cells[1:] else [f"It was: {odd.cells[0]}"]
    text = StringIO()
    writer = csv.writer(text, delimiter=sheet.source.separator or ",", quoting=csv.QUOTE_ALL)
    writer.writerow([FAULT_COLUMN, *(guarded(each.name) for each, _ in columns)])
    for line in sorted(rows):
        writer.writerow([guarded(" ".join(reasons[line])), *(guarded(sheet.plain(each or "")) for each in rows[line])])
    return Upload(f"{PurePath(file_name).stem[:100]} - not imported.csv", text.getvalue().encode("utf-8-sig"))
