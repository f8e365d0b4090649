"""Fill a workspace with the checked-out Tablegate, and keep its folder, a backup of it and its answers.

    uv run --extra dev python -m tests.formats.record tests/formats/1

Run it once for each released format, at that release.
"""

import json
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.formats.reading import answers, caller, signed_in
from tests.support.process import serving, tablegate
from tests.support.site import ADMIN, JANE, OMAR
from tests.web.crm import PACKAGES

CELLS = {
    "text": "Zoë, 東京 & 'quotes'",
    "number": 0.1,
    "date": "1900-01-01",
    "checkbox": True,
    "email": "o'neil@example.com",
    "url": "https://example.com/a?b=c",
    "phone": "+49 30 1234567",
    "rating": 3,
    "currency": "999999999999999999.0001",
    "progress": 12.5,
    "colour": "#1a73e8",
    "select": "Open",
    "status": "a, b",
    "multi_select": ["Open", "a, b"],
    "person": OMAR,
    "relation": 1,
    "file": None,
    "agent": "research-agent",
}


def command(data, *arguments):
    done = tablegate(data, *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def add_people(data):
    command(data, "member", "add", ADMIN, "--role", "admin")
    tokens = {}
    for name, email, scopes in (
        ("jane", JANE, "read,write,create"),
        ("omar", OMAR, "read"),
        ("revoked", OMAR, "read"),
        ("former", "former@example.com", "read"),
    ):
        tablegate(data, "member", "add", email)
        tokens[name] = command(data, "token", "create", email, "--scopes", scopes, "--days", 3650, "--name", name)
    command(data, "token", "revoke", tokens["revoked"])
    command(data, "member", "remove", "former@example.com")
    return tokens


def add_tables(served, data, token):
    call, jane, writes = caller(served, token), signed_in(served, data, JANE), {}

    def run(why, alias, **args):
        answer = call("nirvai_execute", alias=alias, args=args, description=why)
        assert "error" not in answer and not answer.get("row_errors"), (why, answer)
        writes[why] = answer.get("activity_id")
        return answer

    def edit(why, *changes):
        plan = run(why, "db.edit", table_session=table, changes=changes)
        run(why, "db.edit", table_session=table, changes=changes, dry_run=False, acknowledge=plan["plan_id"])

    space = run("A space", "db.create_database", name="Sales")["space_id"]
    columns = [{"name": "Name", "type": "text"}]
    linked = run("Companies", "db.create_table", space_id=space, name="Companies", columns=columns)["table_session"]
    run("Two companies", "db.insert", table_session=linked, records=[{"Name": "Acme"}, {"Name": "Globex"}])
    settings = {kind: {"options": ["Open", "a, b", "Unused"]} for kind in ("select", "status", "multi_select")}
    settings |= {"relation": {"table_session": linked}, "currency": {"currency": "EUR"}, "number": {"min": -5}}
    columns = [{"name": kind, "type": kind} | settings.get(kind, {}) for kind in CELLS]
    columns += [{"name": name, "type": "text", "managed": name == "Task"} for name in ("Zip", "Notes", "Task")]
    views = [{"name": "Open", "condition": "WHERE \"select\" = 'Open' ORDER BY id DESC", "columns": ["text", "Zip"]}]
    table = run("Every type", "db.create_table", space_id=space, name="Deals", columns=columns, views=views)
    table = table["table_session"]
    others = [{"text": name, "checkbox": False, "Zip": "SW1A"} for name in ("Second", "To archive", "To erase", "Last")]
    run("Five rows", "db.insert", table_session=table, records=[CELLS | {"Zip": "10115", "Notes": "Kept"}, *others])
    run("An update", "db.update", table_session=table, condition="id <= 2", values={"rating": 5, "relation": 2})
    run("A mistake", "db.update", table_session=table, condition="id = 1", values={"text": "Wrong"})
    jane.open(f"/activity/{writes['A mistake']}").press("Undo")
    run("A body", "db.update_rich", table_session=table, record_id=1, body="# Notes\n\nAgreed.")
    for record, name, place in ((1, "quote.pdf", "file"), (1, "scan.png", ""), (3, "archived.txt", "file")):
        typed = {"A file of up to 4 MiB": (name, f"The bytes of {name}".encode()), "Put it in": place}
        assert jane.open(f"/tables/{table}/records/{record}").press("Upload", typed).status == 200
    edit("A retype", {"op": "retype", "column": "Zip", "to": {"type": "number"}})
    edit("An option", {"op": "options", "column": "status", "remove": ["Unused"]})
    edit("A drop", {"op": "drop", "column": "Notes"})
    jane.open(f"/tables/{table}/records/3").press("Archive")
    jane.open(run("A private plan", "db.propose", packages=PACKAGES)["url"]).press("Create", nth=1)
    return {"table": table, "writes": writes}


def main(target):
    target.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        data, orders = Path(scratch, "data"), Path(scratch, "orders.csv")
        made = {"tokens": add_people(data)}
        orders.write_text("item,price,day\nBolt,0.25,2024-02-29\nNut,0.10,2024-03-01\n")
        command(data, "dataset", "add", "orders", orders, "--all-columns")
        with serving(data) as served:
            made |= add_tables(served, data, made["tokens"]["jane"])
        command(data, "erase", made["table"], 4, "--yes")
        with serving(data) as served:
            made["answers"] = answers(served, data, made)
        command(data, "backup", Path(scratch, "backup.tar.gz"))
        shutil.copyfile(Path(scratch, "backup.tar.gz"), target / "backup.tar.gz")
        with tarfile.open(target / "folder.tar.gz", "w:gz") as folder:
            folder.add(data, ".")
    (target / "made.json").write_text(json.dumps(made, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
