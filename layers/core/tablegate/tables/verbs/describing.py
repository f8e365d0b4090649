"""nirvai_list_resources and nirvai_describe."""

import time
from typing import Any

from tablegate.errors import Refusal, invalid
from tablegate.sql.fields import fold
from tablegate.tables.activity.entries import Entry, open_activity
from tablegate.tables.activity.feed import filter_of, recent_activity
from tablegate.tables.model.entries import TableEntry
from tablegate.tables.model.gate import Table, directory, open_table, open_tables
from tablegate.tables.model.schema import BUILT_IN_FIELDS
from tablegate.tables.model.structure import View
from tablegate.tables.rows.files import list_files
from tablegate.tools import tables as answers
from tablegate.tools.aliases import VERBS, find_verb
from tablegate.tools.call import Call
from tablegate.tools.tables import DescribeArguments, ListArguments

_PAGE = 50


def list_resources(call: Call, arguments: ListArguments) -> answers.Listing | answers.Feed:
    if arguments.kind == "activity":
        return _list_activity(call, arguments)
    words = fold(arguments.search or "").split()
    spaces, tables = directory(call)
    texts = ((each, fold(f"{each.space} {each.name} {each.description or ''}")) for each in tables)
    tables = [each for each, text in texts if all(word in text for word in words)] if words else tables
    holding = {table.space_id for table in tables}
    spaces = [each for each in spaces if each.space_id in holding or all(word in fold(each.name) for word in words)]
    start = int(arguments.cursor or 0)
    end = start + _PAGE
    return {
        "tables": list(map(_entry, tables[start:end])),
        "spaces": [{"space_id": space.space_id, "name": space.name} for space in spaces[start:end]],
        "next_cursor": str(end) if max(len(tables), len(spaces)) > end else None,
    }


def describe(call: Call, arguments: DescribeArguments) -> answers.Description:
    call.note(verb=arguments.kind)
    if arguments.kind == "actions":
        return _describe_verb(call, arguments.ref)
    if arguments.kind == "proposals":
        return _describe_proposal(call, arguments.ref)
    if arguments.ref is None:
        wanted = (
            "a write's activity_id" if arguments.kind == "activity" else "a table_session from nirvai_list_resources"
        )
        raise invalid("ref", "ref is required.", f"Give {wanted}.")
    if arguments.kind == "activity":
        return _describe_activity(call, arguments.ref, int(arguments.cursor or 0))
    return _describe_table(call, arguments.ref)


def _list_activity(call: Call, given: ListArguments) -> answers.Feed:
    call.note(verb=given.kind)
    texts = (given.table_session, given.member, given.client, given.since, given.until, given.cursor)
    entries, older = recent_activity(call, filter_of(call, *(text or "" for text in texts)), _PAGE // 2)
    listed = [
        answers.ListedWrite(**_facts(each), table=each.table.name if each.table else None, can_undo=each.may_undo)
        for each in entries
    ]
    return {"activity": listed, "next_cursor": older}


def _facts(entry: Entry) -> answers.WriteFacts:
    write = entry.write
    facts: answers.WriteFacts = {
        "activity_id": write.id,
        "at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(write.at)),
        "member": write.member,
        "client": write.client,
        "verb": write.verb,
        "description": write.description,
        "summary": write.summary,
        "undone_by": write.undone_by,
        "table_session": write.table_id,
        "row_count": write.rows,
    }
    if entry.is_rolled_back:
        facts["restored_past"] = True
    return facts


def _entry(table: TableEntry) -> answers.ListedTable:
    entry = answers.ListedTable(
        table_session=table.id, name=table.name, space=table.space, space_id=table.space_id, tier=table.tier
    )
    if table.description:
        entry["description"] = table.description
    return entry


def _describe_table(call: Call, table_id: str) -> answers.TableDescription:
    table = _with_what_its_views_read(call, table_id)
    cells = table.schema.cells
    built_in = [{"name": field.name, "key": field.key, "type": field.kind} for field in BUILT_IN_FIELDS]
    answer: answers.TableDescription = {
        **_entry(table),  # type: ignore[typeddict-item]  # mypy wants it to give the optional keys too.
        "owner": table.owner,
        "url": call.deployment.public_url + table.path,
        "columns": [cell.describe() for cell in cells if not cell.column.managed],
        "read_only_columns": built_in + [cell.describe() | {"managed": True} for cell in cells if cell.column.managed],
        "views": [_describe_view(table, view) for view in table.structure.views],
    }
    if any(cell.column.type == "file" for cell in cells):
        files = list_files(call, table, _PAGE + 1)
        answer |= {"files": files[:_PAGE], "more_files": len(files) > _PAGE}
    return answer


def _with_what_its_views_read(call: Call, table_id: str) -> Table:
    """The tables that they read last time are opened in the same round trip."""
    remembered, name = call.deployment.access_keys, f"views {table_id}"
    opened = open_tables(call, [table_id, *(key.name for key in remembered.get(name, ()))])
    table = opened.get(table_id) or open_table(call, table_id)
    call.note(table=table.id)
    if linked := {each for view in table.structure.views for each in view.linked}:
        remembered[name] = [table.entry.key._replace(name=each) for each in linked]
    return table


def _describe_view(table: Table, view: View) -> dict[str, Any]:
    if not view.linked:
        return view.as_written()
    # Imported here, which keeps the SQL guard out of this function's start.
    from tablegate.tables.model.linked_views import in_todays_names

    try:
        return in_todays_names(view, table.schema).as_written()
    except Refusal as fault:
        if fault.http_status >= 500:
            raise
        return view.as_written() | {"error": f"{fault.message} It is shown in the names that it was saved with."}


def _describe_verb(call: Call, alias: str | None) -> answers.VerbList | answers.VerbDescription:
    if alias is None:
        usable = (verb for verb in VERBS.values() if verb.scope in call.caller.scopes)
        return {"actions": [{"alias": verb.alias, "description": verb.description} for verb in usable]}
    verb = find_verb(alias, "ref")
    example = {"alias": verb.alias, "args": verb.example, "description": "What this does, and why"}
    schema = verb.arguments.json_schema()
    return {"alias": alias, "scope": verb.scope, "description": verb.description, "schema": schema, "example": example}


def _describe_proposal(call: Call, proposal_id: str | None) -> answers.ProposalStatus | answers.ProposalList:
    # These two kinds import the SQL guard when they are asked for, which keeps it out of this function's start.
    from tablegate.tables.spaces.proposals import Proposal, list_proposals, load_proposal, proposal_url

    def status(proposal: Proposal) -> answers.ProposalStatus:
        url = proposal_url(call.deployment, proposal.proposal_id)
        return {"proposal_id": proposal.proposal_id, "url": url, "packages": proposal.packages}

    if proposal_id is not None:
        return status(load_proposal(call, proposal_id)[0])
    proposals = list_proposals(call)
    return {"proposals": [status(each) for each in proposals[:10]], "truncated": len(proposals) > 10}


def _describe_activity(call: Call, activity_id: str, after_id: int) -> answers.WriteDescription:
    from tablegate.tables.activity.history import changes_of_write

    write, table, *_ = entry = open_activity(call, activity_id)
    changes, more = changes_of_write(call, table, write, after_id) if table and write.rows else ([], False)
    return {
        **_facts(entry),
        "changes": [{"record_id": row.record_id, "action": row.action, "cells": row.cells} for row in changes],
        "next_cursor": str(changes[-1].record_id) if more else None,
    }
