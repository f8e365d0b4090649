"""Importing a file into a table, or into a new one: the file, its preview, and what came of it."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from tablegate.access.members import current_members
from tablegate.errors import Refusal, invalid
from tablegate.reading.encodings import ENCODINGS
from tablegate.tables.activity.entries import open_activity
from tablegate.tables.exchange import founding
from tablegate.tables.exchange.bad_rows import bad_rows
from tablegate.tables.exchange.converting import SPELLINGS
from tablegate.tables.exchange.importing import Preview, earlier_import, expected_names, import_rows, preview_import
from tablegate.tables.exchange.keeping import NO_TABLE
from tablegate.tables.exchange.mapping import Choices
from tablegate.tables.exchange.sheet import MOST_IMPORT_CELLS, MOST_IMPORT_ROWS, Sheet, open_sheet
from tablegate.tables.exchange.suggesting import suggest_columns
from tablegate.tables.exchange.uploads import Upload, keep_upload, name_of_upload, open_upload, upload_key
from tablegate.tables.model.entries import Space
from tablegate.tables.model.gate import Table, open_space, open_table
from tablegate.tables.spaces.creating import create_table
from tablegate.tables.storage.journal import Intent
from tablegate.tools.call import Call
from tablegate.tools.verbs import CreateTableArgs
from tablegate_functions.web import import_form
from tablegate_functions.web.once import with_result
from tablegate_functions.web.routes.files import send_file
from tablegate_functions.web.visit import Fields, Page, Visit, number_in, redirect


@dataclass
class _Step:
    """One showing of a preview. `shown` has each field's value, with what was filled in for the person."""

    visit: Visit
    call: Call
    place: Table | Space
    upload: Upload
    shown: Fields
    choices: Choices = field(default_factory=Choices)
    encodings: dict[str, str] = field(default_factory=dict)
    shape: CreateTableArgs | None = None

    @property
    def table(self) -> Table | None:
        return self.place if isinstance(self.place, Table) else None

    def fingerprint(self, fields: dict[str, str]) -> str:
        # Not the options, which the import itself may have added.
        columns = self.table and [each.with_words({}) for each in self.table.structure.columns]
        return import_form.fingerprint(fields, columns, hashlib.sha256(self.upload.content).digest())


def show(visit: Visit, place_id: str, refusal: Refusal | None = None) -> Page:
    place = _open(visit.looking, place_id)
    limits = {"most_rows": MOST_IMPORT_ROWS, "most_cells": MOST_IMPORT_CELLS}
    return visit.page(
        "import.html", place=place, table=place if isinstance(place, Table) else None, refusal=refusal, **limits
    )


def receive(visit: Visit, place_id: str) -> Page:
    try:
        with visit.call("page.import") as call:
            place = _open(call, place_id)
            upload_id = keep_upload(call, _holder(place), visit.upload(call))
    except Refusal as refusal:
        return show(visit, place_id, refusal)
    return redirect(f"{place.path}/import/{upload_id}")


def go_on(visit: Visit, place_id: str, upload_id: str) -> Page:
    form = visit.form if visit.request.method == "POST" else Fields([])
    with visit.call("page.import") as call, ExitStack() as stack:
        place = _open(call, place_id)
        call.work_in_bulk()
        try:
            step = _Step(visit, call, place, open_upload(call, _holder(place), upload_id), Fields(list(form.items())))
        except Refusal as refusal:
            return show(visit, place_id, refusal)
        obstacle = None
        if form["do"] == "import":
            try:
                return _import(step, form, upload_id)
            except Refusal as refusal:
                obstacle = refusal
        try:
            sheet = stack.enter_context(_sheet(step))
        except Refusal as refusal:
            return _page(step, None, None, refusal)
        try:
            preview = preview_import(call, step.table or _new_table(step, sheet), sheet, step.choices)
        except Refusal as refusal:
            return _page(step, sheet, None, refusal)
        if form["do"] == "bad-rows" and preview.faults:
            rows = bad_rows(step.upload.name, sheet, preview.records, preview.faults)
            return redirect(f"{place.path}/import/{keep_upload(call, _holder(place), rows)}/file")
        return _page(step, sheet, preview, preview.obstacle or obstacle)


def download(visit: Visit, place_id: str, upload_id: str) -> Page:
    with visit.call("page.download") as call:
        holder = _holder(_open(call, place_id))
        return send_file(visit, upload_key(holder, upload_id), name_of_upload(call, holder, upload_id))


def _open(call: Call, place_id: str) -> Table | Space:
    return open_space(call, place_id, "write")[0] if place_id.startswith("spc_") else open_table(call, place_id, "rows")


def _holder(place: Table | Space) -> str:
    return place.id if isinstance(place, Table) else NO_TABLE


@contextmanager
def _sheet(step: _Step) -> Iterator[Sheet]:
    """A file that isn't Unicode is read in the chosen encoding, or else the likeliest, and the page shows which."""
    step.choices, expected = import_form.choices_in(step.shown), expected_names(step.table) if step.table else ()
    with ExitStack() as stack:
        try:
            sheet = stack.enter_context(
                open_sheet(step.upload, import_form.with_encoding(step.choices, "").hints, expected)
            )
        except Refusal as refusal:
            if not (encodings := refusal.details.get("encodings")):
                raise
            step.encodings = encodings
            step.shown["encoding"] = step.choices.hints.encoding or next(iter(encodings))
            step.choices = import_form.with_encoding(step.choices, step.shown["encoding"])
            sheet = stack.enter_context(open_sheet(step.upload, step.choices.hints, expected))
        yield sheet


def _new_table(step: _Step, sheet: Sheet) -> Table:
    shown, columns = step.shown, dict[str, dict[str, Any]]()
    # Suggestions that were made from another reading of the file no longer hold.
    basis = "/".join(shown[each] for each in ("encoding", "sheet", "separator", "header-line"))
    for name in [each for each in shown if ":" in each and shown["basis"] != basis]:
        del shown[name]
    shown["basis"] = basis
    shown.setdefault("name", founding.name_from(step.upload.name))
    if any(f"type:{each.name}" not in shown for each in sheet.columns):
        members = [each.email for each in current_members(step.call.state)]
        for source, shape in zip(sheet.columns, suggest_columns(sheet, members), strict=True):
            given = {"name": shape.name, "type": shape.type, "currency": shape.currency or ""}
            shown |= {f"{part}:{source.name}": value for part, value in given.items()} | shown
    for name in (each.name for each in sheet.columns if shown[f"type:{each.name}"]):
        kind, options = shown[f"type:{name}"], shown.lines(f"options:{name}").split("\n")
        columns[name] = {"name": shown[f"name:{name}"], "type": kind}
        if kind in founding.WITH_OPTIONS:
            columns[name]["options"] = list(filter(str.strip, options))
        if kind == "currency" and shown[f"currency:{name}"]:
            columns[name]["currency"] = shown[f"currency:{name}"]
    step.shape = founding.table_shape(step.place.space_id, shown["name"], sheet, columns)
    shown |= {f"options:{name}": "\n".join(each["options"]) for name, each in columns.items() if "options" in each}
    step.choices = founding.into(step.choices, sheet, columns)
    return founding.drafted(step.call, step.shape)


def _import(step: _Step, form: Fields, upload_id: str) -> Page:
    call, table = step.call, step.table
    if form["seen"] != step.fingerprint(form):
        message = "The choices or the table's columns have changed since that preview, so nothing was imported."
        raise invalid("seen", message, "Check this one.")
    if form["after"] and form["again"] == "no":
        raise invalid("again", "This file has been imported already.", "To add its rows once more, say so below.")
    step.choices = import_form.choices_in(form)
    if not table:
        with _sheet(step) as sheet:
            _new_table(step, sheet)
        assert step.shape
        shape = step.shape.model_copy(update={"idempotency_key": f"{upload_id} {form['seen']}"})
        made = create_table(Intent(call, "db.create_table", f"From {step.upload.name}", shape), shape.space_id, shape)
        call.see_through()
        table = open_table(call, made["table_session"])
    report = import_rows(call, table.id, step.upload, step.choices, form["after"], number_in(form["changes"] or "0"))
    entry = open_activity(call, report["activity_id"])
    page = step.visit.page("imported.html", table=table, report=report, write=entry.write, undoable=entry.may_undo)
    return with_result(page, f"/activity/{entry.write.id}")


def _page(step: _Step, sheet: Sheet | None, preview: Preview | None, refusal: Refusal | None) -> Page:
    shown, after, earlier = step.shown, "", None
    names = [each.name for each in sheet.columns] if sheet else []
    # A field that this page won't have must not count as seen.
    for name in [each for each in shown if ":" in each and each.partition(":")[2] not in names]:
        del shown[name]
    if preview and step.table:
        shown |= {
            f"to:{each.column.name}": each.cell.column.name if each.cell else "" for each in preview.records.columns
        }
        after, earlier = earlier_import(step.call, step.table, step.upload, step.choices)
    return step.visit.page(
        "import_preview.html",
        step=step,
        table=step.table,
        shown=shown,
        sheet=sheet,
        sheets=sheet.source.sheets if sheet else refusal.details.get("sheets", ()) if refusal else (),
        preview=preview,
        refusal=refusal,
        seen=step.fingerprint(shown),
        after=after,
        earlier=earlier if step.choices.mode == "add" else None,
        words=import_form,
        encodings=ENCODINGS,
        spellings=SPELLINGS,
        founding=founding,
    )
