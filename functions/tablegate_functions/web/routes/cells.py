"""What the grid's script sends and asks for: edited cells, and the choices for a cell as its name is typed."""

from urllib.parse import urlencode

from starlette.responses import JSONResponse

from tablegate.cells.links import File, Relation
from tablegate.errors import Refusal
from tablegate.sql.fields import fold
from tablegate.tables.exchange.entering import Entered, Row, enter
from tablegate.tables.exchange.typed import Typed, chosen_record
from tablegate.tables.model.gate import linkable_tables, open_table
from tablegate.tables.rows.expecting import Digest
from tablegate.tables.rows.files import list_files
from tablegate.tables.rows.linking import records_named
from tablegate.tables.storage.journal import Intent
from tablegate.tools.contract import Arguments
from tablegate.tools.verbs import RecordId
from tablegate_functions.http import not_found
from tablegate_functions.web.advice import for_people
from tablegate_functions.web.once import with_result
from tablegate_functions.web.visit import Page, Route, Visit, number_in

_MOST_CHOICES = 12
_FILES_SEARCHED = 2000


class _Cell(Arguments):
    slot: int
    text: Typed
    was: Typed = ""
    digest: str = ""


class _Row(Arguments):
    id: RecordId | None = None
    cells: list[_Cell]


class _Edit(Arguments):
    rows: list[_Row]
    pasted: str = ""
    number: str = ""
    date: str = ""


def write(visit: Visit, table_id: str) -> Page:
    try:
        with visit.call("page.edit") as call:
            edit = _Edit.parse({name: visit.form[name] for name in _Edit.model_fields})
            rows = [
                Row(row.id, {each.slot: Entered(each.text, Digest(each.digest) or each.was) for each in row.cells})
                for row in edit.rows
            ]
            intent = Intent(call, "paste" if edit.pasted else "edit")
            spellings = {"number": edit.number, "date": edit.date}
            answer = enter(intent, table_id, rows, is_pasted=bool(edit.pasted), spellings=spellings)
    except Refusal as refusal:
        return JSONResponse(_told(refusal), refusal.http_status)
    # New rows take ids in a run. A second sending is led to this address, and learns all that the first did.
    result = [("wrote", answer.activity_id), *(("with", each) for each in answer.added[:1])]
    return with_result(Page(status_code=204), f"/tables/{table_id}?{urlencode(result)}")


def _told(refusal: Refusal) -> dict[str, object]:
    details = refusal.details
    faults = [each._replace(message=for_people(each.message) or each.message) for each in details.get("faults", ())]
    return {
        "message": f"{for_people(refusal.message) or refusal.message} {for_people(refusal.remedy)}".strip(),
        "faults": [each._asdict() for each in faults],
        "question": "meanings" in details and {"text": refusal.message} | details,
    }


def suggest(visit: Visit, table_id: str, number: str) -> Page:
    words, slot = visit.query["words"].strip()[:200], number_in(number)
    with visit.call("page.choices") as call:
        table = open_table(call, table_id, "rows")
        match next((cell for cell in table.schema.cells if cell.column.slot == slot), None):
            case None:
                raise not_found()
            case Relation() as cell:
                targets = linkable_tables(call, [cell.column.table_session]).values()
                records = (record for each in targets for record in records_named(call, each, words, _MOST_CHOICES))
                return JSONResponse([chosen_record(*record) for record in records])
            case File():
                names = list_files(call, table, _FILES_SEARCHED)
            case cell:
                names = list(getattr(cell, "choices", ()))
    found = sorted((name for name in names if fold(words) in fold(name)), key=lambda name: fold(name).find(fold(words)))
    return JSONResponse(found[:_MOST_CHOICES])


ROUTES = [
    Route("POST", "/tables/{table_id}/cells", write),
    Route("GET", "/tables/{table_id}/choices/{number}", suggest),
]
