"""nirvai_list_resources and nirvai_describe."""

import time
from typing import Any

from tablegate.errors import invalid
from tablegate.sql.fields import fold
from tablegate.tables.model.gate import TableEntry, list_spaces, list_tables, load_table, table_url
from tablegate.tables.model.schema import BUILT_IN_FIELDS
from tablegate.tables.rows.files import list_attachments
from tablegate.tables.storage.journal import load_activity
from tablegate.tools.call import Call
from tablegate.tools.tables import DescribeArguments, ListArguments
from tablegate.tools.verbs import VERBS, find_verb

_PAGE = 50


def list_resources(call: Call, arguments: ListArguments) -> dict[str, Any]:
    state, words = call.deployment.state, fold(arguments.search or "").split()
    tables = [each for each in list_tables(state) if all(word in fold(f"{each.space} {each.name}") for word in words)]
    holding = {table.space_id for table in tables}
    spaces = [
        each
        for each in list_spaces(state)
        if each.space_id in holding or all(word in fold(each.name) for word in words)
    ]
    # Nothing is ever deleted, so paging by position can't skip an entry.
    start = int(arguments.cursor or 0)
    end = start + _PAGE
    return {
        "tables": [_entry(call, table) for table in tables[start:end]],
        "spaces": [{"space_id": space.space_id, "name": space.name} for space in spaces[start:end]],
        "next_cursor": str(end) if max(len(tables), len(spaces)) > end else None,
    }


def describe(call: Call, arguments: DescribeArguments) -> dict[str, Any]:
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


def _entry(call: Call, table: TableEntry) -> dict[str, Any]:
    tier = call.caller.tier(table.owner)
    return {
        "table_session": table.id,
        "name": table.name,
        "space": table.space,
        "space_id": table.space_id,
        "tier": tier,
    }


def _describe_table(call: Call, table_id: str) -> dict[str, Any]:
    table = load_table(call.deployment, table_id)
    call.note(table=table.id)
    cells = table.schema.cells
    built_in = [{"name": field.name, "key": field.key, "type": field.kind} for field in BUILT_IN_FIELDS]
    answer = _entry(call, table) | {
        "owner": table.owner,
        "url": table_url(call.deployment, table.id),
        "columns": [cell.describe() for cell in cells if not cell.column.managed],
        "read_only_columns": built_in + [cell.describe() | {"managed": True} for cell in cells if cell.column.managed],
        "views": [view.stored() for view in table.structure.views],
    }
    if any(cell.column.type == "file" for cell in cells):
        files = list_attachments(call.deployment.state, table.id, _PAGE + 1)
        answer |= {"files": [file.name for file in files[:_PAGE]], "more_files": len(files) > _PAGE}
    return answer


def _describe_verb(call: Call, alias: str | None) -> dict[str, Any]:
    if alias is None:
        usable = (verb for verb in VERBS.values() if verb.scope in call.caller.scopes)
        return {"actions": [{"alias": verb.alias, "description": verb.description} for verb in usable]}
    verb = find_verb(alias, "ref")
    example = {"alias": verb.alias, "args": verb.example, "description": "What this does, and why"}
    contract = {"alias": verb.alias, "scope": verb.scope, "description": verb.description}
    return contract | {"schema": verb.arguments.json_schema(), "example": example}


def _describe_proposal(call: Call, proposal_id: str | None) -> dict[str, Any]:
    # These two kinds import the SQL guard when they are asked for, which keeps it out of this function's start.
    from tablegate.tables.spaces.proposals import Proposal, list_proposals, load_proposal, proposal_url

    def status(proposal: Proposal) -> dict[str, Any]:
        url = proposal_url(call.deployment, proposal.proposal_id)
        return {"proposal_id": proposal.proposal_id, "url": url, "packages": proposal.packages}

    state, email = call.deployment.state, call.caller.email
    if proposal_id is not None:
        return status(load_proposal(state, email, proposal_id)[0])
    proposals = list_proposals(state, email)
    return {"proposals": [status(each) for each in proposals[:10]], "truncated": len(proposals) > 10}


def _describe_activity(call: Call, activity_id: str, after_id: int) -> dict[str, Any]:
    from tablegate.tables.activity.history import changes_of_write

    activity = load_activity(call.deployment.state, activity_id)
    answer: dict[str, Any] = {
        "activity_id": activity.id,
        "at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(activity.at)),
        **{
            name: getattr(activity, name)
            for name in ("member", "client", "verb", "description", "summary", "undone_by")
        },
        "table_session": activity.table_id,
        "row_count": activity.rows,
        "changes": [],
        "next_cursor": None,
    }
    if activity.table_id and activity.rows:
        table = load_table(call.deployment, activity.table_id)
        changes, more = changes_of_write(call, table, activity.revision, after_id, live_only=True)
        answer["changes"] = [{"record_id": row.record_id, "action": row.action, "cells": row.cells} for row in changes]
        answer["next_cursor"] = str(changes[-1].record_id) if more else None
    return answer
