"""The verbs that nirvai_execute runs. The function of each one's name in tables/verbs/functions.py does it."""

from dataclasses import dataclass
from typing import Any

from tablegate.errors import did_you_mean, invalid, shown
from tablegate.tools.contract import Arguments
from tablegate.tools.verbs import (
    AnyArgs,
    Body,
    BodyWritten,
    CreateDatabaseArgs,
    CreateTableArgs,
    EditArgs,
    Edited,
    GetRichArgs,
    InsertArgs,
    Inserted,
    ProposeArgs,
    Proposed,
    SelectArgs,
    Selected,
    SpaceCreated,
    TableCreated,
    UndoArgs,
    Undone,
    UpdateArgs,
    Updated,
    UpdateRichArgs,
)


@dataclass(frozen=True)
class Verb:
    alias: str
    scope: str
    description: str
    # Its line in the description of nirvai_execute.
    usage: str
    arguments: type[Arguments]
    answer: Any
    example: dict[str, Any]


_TABLE = {"table_session": "tbl_0123456789abcdef"}
_COLUMNS = [{"name": "Name", "type": "text"}, {"name": "Stage", "type": "status", "options": ["Open", "Won"]}]
_VERBS = [
    Verb(
        "db.select",
        "read",
        "Read, filter, sort, count or total a table's rows. Gives 50 rows unless LIMIT asks for up to 500.",
        """table_session, view?, condition? ("WHERE stage = 'Open' AND has(tags, 'Urgent') ORDER BY due LIMIT 100"; """
        'also GROUP BY, HAVING, OFFSET, today(), me()), columns? (["name", "sum(value) AS total"]). In SQL, name '
        "columns by their key. company.country goes through a link, and company = 'Acme' compares its label. "
        "A condition narrows a view.",
        SelectArgs,
        Selected,
        _TABLE | {"condition": "WHERE stage = 'Open' ORDER BY name LIMIT 10", "columns": ["id", "Name"]},
    ),
    Verb(
        "db.get_rich",
        "read",
        "Read a record's page body as Markdown, with its images and attachments and its version.",
        "table_session, record_id. Reads the record's Markdown body.",
        GetRichArgs,
        Body,
        _TABLE | {"record_id": 1},
    ),
    Verb(
        "db.insert",
        "write",
        "Add rows to a table, upsert them, or copy them with SQL. Good rows land; bad ones "
        "come back in row_errors with how to mend them.",
        "table_session, then records ([{column: value}]) or sql (as for run_query, with the table's column names: "
        '"SELECT full_name AS name FROM contacts"; copies up to 100,000 rows), upsert_on? ([column]) with on_match? '
        '("update", the default, overwrites; "skip" leaves matches alone; "fill" writes only their empty cells), '
        "dry_run?. Check row_errors: bad rows don't land.",
        InsertArgs,
        Inserted,
        _TABLE | {"records": [{"Name": "Renewal", "Stage": "Open"}]},
    ),
    Verb(
        "db.update",
        "write",
        "Change cells of rows, chosen by a condition or by record id: set or calculate values, or add and "
        "remove tags. All of it lands, or none.",
        'table_session, then condition ("WHERE id = 7") with values ({column: value}), or records ([{id, values, '
        "expect?}]; expect: {column: the value you saw} refuses if someone has changed it); expect_count?, dry_run?. "
        'A value may be {"$expr": "round(amount * 1.1, 2)"}, in the SQL of conditions. A plain list replaces a '
        'multi_select: to keep its other options, give {"$add": ["Urgent"]} or {"$remove": […]}.',
        UpdateArgs,
        Updated,
        _TABLE | {"condition": "WHERE id = 1", "values": {"Stage": "Won"}, "expect_count": 1},
    ),
    Verb(
        "db.update_rich",
        "write",
        "Replace a record's page body, its long Markdown notes. Read it first, and keep its images and attachments.",
        "table_session, record_id, body, if_version?, allow_media_loss?",
        UpdateRichArgs,
        BodyWritten,
        _TABLE | {"record_id": 1, "body": "## Call notes\n\nAgreed on the price.", "if_version": 0},
    ),
    Verb(
        "db.edit",
        "write",
        "Change a table's structure: add, drop, rename, retype, move or describe a column, change or rename its "
        "options, save or drop a view, or rename the table. A dry run, the default, gives the plan and its losses.",
        'table_session, changes ([{op: "add", column: {name, type}} | {op: "drop", column} | {op: "rename", column, '
        'to} | {op: "retype", column, to: {type, options?}} | {op: "options", column, add?, remove?, rename?: {"Won": '
        '"Signed"}} | {op: "move", column, before or after} | {op: "describe", column?, description} | {op: "view", '
        'view: {name, condition?, columns?}} | {op: "rename_view", view, to} | {op: "drop_view", view} | '
        '{op: "rename_table", to}]), dry_run? (default '
        "true: only plans). To apply, send dry_run: false. Dropping, renaming or retyping a column and removing an "
        "option also need acknowledge: <a dry run's plan_id>.",
        EditArgs,
        Edited,
        _TABLE | {"changes": [{"op": "rename", "column": "Name", "to": "Deal"}], "dry_run": True},
    ),
    Verb(
        "db.undo",
        "write",
        "Undo the user's own writes that were made through an assistant, newest first, to take back a mistake. Later "
        "changes stay. Where it answers an undo_url, the user finishes there.",
        "activity_ids, dry_run?. Takes your own writes back. If it answers undo_url, the user finishes there.",
        UndoArgs,
        Undone,
        {"activity_ids": ["act_0123456789abcdef0123"]},
    ),
    Verb(
        "db.create_database",
        "create",
        "Create a space, a database that holds tables. Every member can read it, unless it is private.",
        "name, private?. Makes a space, which every member reads unless it is private.",
        CreateDatabaseArgs,
        SpaceCreated,
        {"name": "Sales"},
    ),
    Verb(
        "db.create_table",
        "create",
        "Create a table with typed columns in a space.",
        "space_id, name, columns ([{name, type, options?, table_session?, min?, max?, currency?, description?}]), "
        "views?, description?",
        CreateTableArgs,
        TableCreated,
        {"space_id": "spc_0123456789abcdef", "name": "Deals", "columns": _COLUMNS},
    ),
    Verb(
        "db.propose",
        "create",
        "Propose spaces and tables for the user to review, change and create. Builds nothing: give them the url.",
        "packages ([{name, private?, tables: [{name, columns, views?}]}]). The user creates them at the url. "
        "A relation to a table of the same package has table: <its name> in place of table_session.",
        ProposeArgs,
        Proposed,
        {"packages": [{"name": "Sales", "tables": [{"name": "Deals", "columns": _COLUMNS}]}]},
    ),
    Verb(
        "db.delete",
        "destructive",
        "Always refused. For given rows, such as duplicates, it answers archive_url, where their owner archives them.",
        "table_session, record_ids. Always refused, with an archive_url where the owner archives those rows.",
        AnyArgs,
        None,
        {},
    ),
]
VERBS = {verb.alias: verb for verb in _VERBS}


def find_verb(alias: str, field: str) -> Verb:
    if alias not in VERBS:
        message = f"There is no verb {shown(alias)}.{did_you_mean(alias, VERBS)}"
        raise invalid(field, message, f"The verbs are: {', '.join(VERBS)}.")
    return VERBS[alias]
