"""A small typed table in the real rows table, beside rows that no condition may see."""

from datetime import date

from tablegate.errors import Refusal
from tablegate.sql.fields import Field
from tablegate.sql.table import guard_select
from tablegate.sql.wire import wire_converter
from tablegate.tables.storage.layout import ROWS

TODAY = date(2025, 3, 1)
SOURCE = f"{ROWS} FINAL PREWHERE table_id = 'guarded' AND sheet = 0 AND revision = 0"


def one_of(code, *options):
    def canonical(text):
        for option in options:
            if option.casefold() == text.casefold():
                return option
        raise Refusal(code, f"'{text}' is not allowed.", "Choose another.", allowed=list(options))

    return canonical


def cell(store, slot):
    return f"if(mapContains({store}, {slot}), {store}[{slot}], NULL)"


FIELDS = [
    Field("id", "id", "id", "integer"),
    Field("created_at", "created_at", "created_at", "timestamp"),
    Field("updated_at", "updated_at", "updated_at", "timestamp"),
    Field("Company Name", "company_name", cell("texts", 2), "text"),
    Field("Stage", "stage", cell("texts", 3), "text", one_of("INVALID_OPTION", "Open", "Won", "Lost", "Über")),
    Field("Cost (EUR)", "cost", cell("amounts", 4), "decimal"),
    Field("Score", "score", cell("numbers", 5), "number"),
    Field("Due", "due", f"toDate32({cell('texts', 6)})", "date"),
    Field("Done", "done", f"toBool({cell('numbers', 7)})", "boolean"),
    Field("Tags", "tags", "JSONExtract(texts[8], 'Array(String)')", "list", one_of("INVALID_OPTION", "Hot", "New")),
    Field("From", "from", cell("texts", 9), "text", one_of("PERSON_NOT_FOUND", "jane@example.com")),
    Field("หมายเหตุ", "หมายเหตุ", cell("texts", 10), "text"),
]

_ROWS = [
    "'guarded', 1, false, {2: 'Acme', 3: 'Won', 6: '2025-02-28', 8: '[\"Hot\",\"New\"]', 9: 'jane@example.com', "
    "10: '2024-02-29'}, {5: 0.1, 7: 1}, {4: 0.1}",
    "'guarded', 2, false, {2: 'O\\'Neil', 3: 'Open', 6: '1900-01-01', 10: '2024-02-30'}, {5: 3, 7: 0}, {4: 19.99}",
    "'guarded', 3, false, {2: 'Zeta', 3: 'Won', 6: '2299-12-31', 8: '[\"New\"]'}, {5: -2}, {4: 1200}",
    "'guarded', 4, false, {}, {}, {}",
    "'guarded', 5, false, {3: 'Über'}, {}, {4: 9999999999999999999999999999999999.9999}",
    "'guarded', 6, true, {2: 'Archived', 6: '2299-12-31', 10: 'no date'}, {}, {4: 7}",
    "'neighbour', 1, false, {2: 'Other', 6: '2299-12-31', 10: 'no date'}, {}, {4: 7}",
]


def fill(engine):
    values = ", ".join(f"({row}, '2025-01-31 10:00:00.500')" for row in _ROWS)
    engine.write(f"INSERT INTO {ROWS} (table_id, id, archived, texts, numbers, amounts, created_at) VALUES {values}")


def select(engine, condition, columns=None):
    """The guarded query, and its rows in the wire format."""
    query = guard_select(condition, columns, FIELDS, TODAY)
    limit = 50 if query.limit is None else query.limit
    result = engine.read(query.sql(SOURCE, "NOT archived", limit, query.offset))
    converters = [wire_converter(kind) or (lambda value: value) for kind in result.types]
    return query, [[convert(value) for convert, value in zip(converters, row, strict=True)] for row in result.rows]
