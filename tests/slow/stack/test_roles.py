"""Everything that the functions can be asked to do, with each call to AWS held against the function's role."""

import json
import re
from unittest import mock

import pytest

from tablegate.access.members import add_member
from tablegate.stores.clickhouse import Engine
from tablegate.stores.engine_errors import EngineError
from tablegate.stores.state import Key, Put
from tablegate.tables.rows import bodies
from tablegate.tools.aliases import VERBS
from tablegate_functions.web.routes import ROUTES
from tests.oauth.flow import App, works
from tests.stack import iam
from tests.stack.template import EVENTS
from tests.support.oidc_provider import CLIENT_ID, OidcProvider
from tests.support.publisher import Publisher
from tests.support.site import ADMIN, JANE, OMAR, Refused
from tests.web.crm import DEALS, PACKAGES, Sheet, make_sheet
from tests.web.person import Person, link_for

# Lambda itself writes the log, and only a failed upload of over 8 MiB is aborted.
NOT_EXERCISED = {"logs:CreateLogStream", "logs:PutLogEvents", "s3:AbortMultipartUpload"}
OUT_OF_BOUNDS = """
[databases.other.containers.payroll]
table_name = "payroll"
partition_key_path = "/id"
"""


def use_tools(stack, assistant):
    for function, event in EVENTS.items():
        assert stack.invoke(function, event)["statusCode"] == 200
        if event["rawPath"].startswith("/tools/"):
            assistant.call(event["rawPath"].removeprefix("/tools/"), **json.loads(event["body"]))


def use_tables(stack):
    linked = make_sheet(stack, DEALS[:1], [{"Name": "Acme"}], name="Companies")
    more = [{"name": "Owner", "type": "person"}, {"name": "Company", "type": "relation", "table_session": linked.id}]
    sheet = make_sheet(stack, DEALS + more)
    assistant = sheet.assistant
    record = {"Name": "Delta", "Owner": OMAR, "Company": {"table_session": linked.id, "record_id": 1}}
    for _ in range(2):
        write = sheet.run("db.insert", records=[record], upsert_on=["Name"], idempotency_key="once")
    assert sheet.run("db.insert", records=[{"Quote": "none.pdf"}])["row_errors"]
    assert sheet.rows(f"WHERE owner = '{OMAR}'")[0]["Company"]["label"] == "Acme"
    (source,) = assistant.call("describe_sources", names=[linked.id])["sources"]
    joined = f"SELECT 1 FROM companies, {sheet.id}, {source['name']} WHERE owner = '{OMAR}'"
    assert all(assistant.call(tool, sql=joined)["quotas"] for tool in ("run_query", "show_query"))
    assert sheet.run("db.insert", sql="SELECT company_name AS name FROM companies LIMIT 1")["quotas"]
    mistake = sheet.update("id = 1", Stage="Won")
    sheet.run("db.update_rich", record_id=1, body="Notes")
    sheet.run("db.get_rich", record_id=1)
    sheet.edit({"op": "retype", "column": "Due", "to": {"type": "text"}})
    assistant.run("db.undo", activity_ids=[mistake["activity_id"]])
    for wanted in ({"member": JANE}, {"table_session": sheet.id}):
        assert assistant.call("nirvai_list_resources", kind="activity", **wanted)["activity"]
    proposal = assistant.run("db.propose", packages=PACKAGES)
    for kind, ref in [("databases", sheet.id), ("activity", write["activity_id"]), ("proposals", None)]:
        assistant.call("nirvai_describe", kind=kind, ref=ref)
    assistant.call("nirvai_describe", kind="proposals", ref=proposal["proposal_id"])
    assert assistant.refusal("nirvai_describe", kind="databases", ref="Deals")["code"] == "TABLE_NOT_FOUND"
    for alias, args in [("db.delete", {}), ("db.create_table", {"space_id": "Sales", "name": "x", "columns": DEALS})]:
        with pytest.raises(Refused, match=r"DELETE_WITHHELD|SPACE_NOT_FOUND"):
            assistant.run(alias, **args)
    fail_a_write(sheet)
    wait_for_a_turn(stack)
    return sheet, proposal["url"], write["activity_url"]


def wait_for_a_turn(stack):
    """On a table whose owner reads its space only as an admin."""
    jane, state = stack.assistant(), stack.deployment.state
    space = jane.run("db.create_database", name="Private", private=True)["space_id"]
    table = stack.assistant(ADMIN).run("db.create_table", space_id=space, name="Theirs", columns=DEALS)["table_session"]
    jane.call("nirvai_describe", ref=table), jane.call("nirvai_describe", ref=table)
    head = state.get(Key("heads", table))
    state.commit(Put(head.key, head.data | {"lease_until": 0}))
    stack.assistant(ADMIN).run("db.insert", table_session=table, records=[{}], idempotency_key="waits")


def fail_a_write(sheet):
    write, failures = Engine.write, [EngineError(241, "Out of memory")]

    def fail_once(engine, sql):
        if failures:
            raise failures.pop()
        write(engine, sql)

    with mock.patch.object(Engine, "write", fail_once), pytest.raises(Refused, match="query_failed"):
        sheet.run("db.insert", records=[{"Name": "Lost"}], idempotency_key="fails")


def use_oauth(stack):
    app = App(stack)
    assert app.post("/revoke", token=app.refresh(app.connect()).json()["refresh_token"]).status_code == 200
    tokens = app.connect()
    assert [app.refresh(tokens).status_code for _ in range(2)] == [200, 200]
    app.connect()
    with Publisher() as publisher:
        document = publisher.publish(client_name="Described")
        App(stack, document=document).connect()
        assert App(stack, document=document | {"client_id": "https://gone.example/a"}).consent_page().status_code == 503
    use_provider(stack)
    # A refused form may be sent again, and one that was taken is answered as it was.
    page = app.consent_page()
    assert [app.browser.answer(page, scope=scope).status_code for scope in ([], ["read"], ["read"])] == [400, 303, 303]


def use_provider(stack):
    state, leaver = stack.deployment.state, add_member(stack.deployment.state, "leaver@example.com").email
    ((schedule,),) = (
        rule["Targets"] for rule in stack.template.of_type("Events::Rule").values() if "OAuth.Alias" in str(rule)
    )
    with OidcProvider() as provider:
        variables = {"TABLEGATE_OIDC_ISSUER": provider.issuer, "TABLEGATE_OIDC_CLIENT_ID": CLIENT_ID}
        with (
            mock.patch.dict(stack.template.functions["OAuth"]["Environment"], variables),
            mock.patch.dict(stack._handlers, clear=True),
        ):
            app = App(stack, None)
            app.browser.sign_in_at_provider(leaver)
            tokens = app.connect()
            for is_enabled in (True, False):
                (account,) = state.query("oauth-accounts")
                state.commit(Put(account.key, account.data | {"ask_at": 0}))
                stack.invoke("OAuth", json.loads(schedule["Input"]))
                assert works(stack, tokens["access_token"]) == is_enabled
                provider.disabled.add(leaver)
                # The next round is another instance's, which has only the stack's secret to go by.
                del stack._handlers["OAuth"]


def use_grid(stack, jane):
    space = jane.open("/").follow("New space").press("Make the space", {"Name": "Plans"})
    table, _ = (space.press("Make the table", {"A new table's name": "Ideas"}) for _ in range(2))
    sheet = Sheet(stack.assistant(), table.path.rpartition("/")[2])
    link = {"Name": "Parent", "Type": "relation", "Links to": sheet.id}
    table.follow("Add a column").press("Add the column", link)
    assert sheet.enter(jane, (None, {2: ["One"]}), (None, {2: ["Two"], 3: ["One"]})).status_code == 204
    assert jane.http.get(f"{sheet.path}/choices/3?words=tw").json() == ["Two (#2)"]
    assert jane.http.get(f"{sheet.path}/texts?row=1&key=Name").json() == {"1": {"Name": ["One", "One"]}}
    table = jane.open(sheet.path).press("Set…", {"Tick record 1": True}).press("Set in 1 row", {"Name": "First"})
    table = table.press("Move right").follow("Rename or retype…").press("Save", {"Name": "Above"})
    table = table.follow("Sort up").press("Save the view", {"Name of the view": "Mine"})
    table = table.press("Rename the view", {"New name": "Ours"}).press("Remove the view").press("Drop…").press("Apply")
    settings = table.follow("Table settings").press("Save", {"Name": "Plans"}).follow("Table settings")
    settings.press("Archive the table").press("Restore the table")
    jane.open(space.path).press("Archive the space").press("Restore the space")


def use_queries(stack, sheet):
    jane, sql = Person(stack, JANE), f"SELECT count() FROM {sheet.id}, companies"
    page = jane.open("/query").press("Save", {"SQL": sql, "Name": "Pairs"}).press("Save", {"Name": "All pairs"})
    page.press("Remove").press("Bring back")
    assert jane.http.get(f"{page.path}/rows").json()["sql"] == sql
    assert jane.http.post("/query/rows", data=page.filled("Run")[2]).json()["answer"]["quotas"]
    assert "count()" in page.press("Run").press("Download as CSV").response.text
    assert jane.open("/").follow("bol_shipments").texts("tbody td")
    assert sheet.assistant.call("describe_sources")["saved_queries"]


def use_pages(stack, sheet, proposal, activity):
    jane, admin, record = Person(stack, JANE), Person(stack, ADMIN), f"{sheet.path}/records/1"
    stylesheet = jane.open("/").html.select_one("link[rel=stylesheet]")["href"]
    for path in (stylesheet, "/activity", "/activity/mark", "/databases/local", sheet.path):
        jane.open(path)
    jane.open(f"{sheet.path}/mark")
    use_grid(stack, jane)
    use_queries(stack, sheet)
    Person(stack).sign_in(link_for(stack, OMAR))
    jane.open(proposal).press("Decline Support").press("Reopen Support").press("Create")
    jane.open(activity).follow("Restore the table to just before this").press("Restore").press("Undo")
    jane.open(activity).press("Undo")
    jane.open(sheet.update("id = 2", Name="Wrong")["activity_url"].replace("/activity/", "/activity/undo?id=")).press(
        "Undo all of these"
    )
    jane.open(f"{sheet.path}/records/new").press("Add record", {"Name": "Typed"})
    jane.open(record).press("Save", {"Name": "Edited"}).press("Archive")
    jane.open(record).press("Restore")
    jane.open(f"{sheet.path}/archive?ids=3").press("Archive")
    jane.open(f"{record}/body").press("Save", {"Body, in Markdown": "More notes"})
    jane.open(record).press("Upload", {"A file of up to 50 MB": ("quote%20a.pdf", b"A quote")})
    with mock.patch.object(bodies, "MOST_BODY_BYTES", 1):
        refused = jane.open(record).press("Upload", {"A file of up to 50 MB": ("more.pdf", b"x"), "Put it in": ""})
    assert refused.status == 400
    form = jane.open(f"{sheet.path}/import")
    own = form.filled("Preview")[2]
    invited = jane.send("post", "/uploads", own | {"name": ["more.csv"]}).response.json()
    jane.http.post(
        invited["form"]["url"], data=invited["form"]["fields"], files={"file": b"Name,Stage\nImported,\nBad,?\n"}
    )
    preview = jane.send("post", f"{sheet.path}/import", own | {"uploaded": [invited["id"]]})
    assert "Bad" in preview.press("Import").follow("Download the bad rows").response.text
    new = jane.open(sheet.path).follow("Sales").follow("New table from a file")
    new = new.press("Preview", {"A file of up to 50 MB": ("a.csv", b"Name,Age\nAnn,1\nBo,2\nCy,3\nDi\n")})
    assert "Di" in new.press("Download the bad rows").response.text
    new.press("Create and import")
    assert jane.http.get(f"{sheet.path}/export.xlsx").content.startswith(b"PK")
    stack.deployment.state.commit(Put(Key("exports", f"exports/{sheet.id}/stale.csv"), {"at": 0}))
    # A presigned link carries the rights of the function that signed it.
    for path, content in ((f"{sheet.path}/files/quote%2520a.pdf", "A quote"), (f"{sheet.path}/export", "Imported")):
        link = jane.http.get(path, follow_redirects=False).headers["location"]
        stack.needs.add(("Web", iam.Need("s3:GetObject", f"arn:aws:s3:::{link.split('/', 3)[3].split('?')[0]}")))
        assert content in jane.http.get(link).text
    home = jane.open(sheet.path).follow("Sales")
    private = f"/spaces/{sheet.assistant.run('db.create_database', name='Pay', private=True)['space_id']}"
    home.press("Share", {"Who": OMAR, "Tier": "rows"}).press("Rename", {"Name": "Revenue"})
    jane.open(home.path).press("Move Deals", {"Where to move Deals": private.rpartition("/")[2]})
    jane.open(home.path).press("Hand over", {"New owner": OMAR})
    admin.open("/settings").press(f"Set groups of {OMAR}", {f"Groups of {OMAR}": "sales"})
    jane.open("/settings").press("Make a token", {"Name": "Laptop"})
    jane.open("/settings").press("Revoke Laptop").press("Revoke Helper")
    page = admin.open("/settings").press("Add a member", {"Email": "ada@example.com"})
    page.press("Set", {"contacts_daily for ada@example.com": "7"}).press("Make admin: ada@example.com")
    admin.open("/settings").press("New link for ada@example.com").press("Clear contacts_daily for ada@example.com")
    admin.open(f"/settings/members/remove?email={JANE}").press(
        "Remove", {"Give any spaces and tables of theirs to": OMAR}
    )
    admin.open("/").press("Sign out")


@pytest.fixture(scope="module")
def stack(make_stack):
    return make_stack(OUT_OF_BOUNDS, {"ContainerTables": "stack-*"})


@pytest.fixture(scope="module")
def used(stack):
    stack.clickhouse.statements.clear()
    use_tools(stack, stack.assistant())
    made = use_tables(stack)
    use_oauth(stack)
    use_pages(stack, *made)
    return stack


def test_the_recording_covers_every_verb_and_page(used):
    assert {line.get("verb") for line in used.log} >= VERBS.keys()
    refused = [
        (line["tool"], line["error"]) for line in used.log if line["tool"].startswith("page") and "error" in line
    ]
    assert refused == [("page.upload", "validation_error")]
    answered = [f"{method} {path}" for method, path, status in used.requests if status < 400]
    for route in ROUTES:
        pattern = f"{route.method} {re.sub(r'{[a-z_:]+}', '[^/]+', route.path)}"
        assert any(re.fullmatch(pattern, each) for each in answered), f"use_pages leaves out {route.path}"


def test_every_call_is_allowed_by_its_functions_role(used):
    assert {function for function, _ in used.needs} == used.template.functions.keys()
    denied = {(function, need) for function, need in used.needs if not iam.allows(used.template, function, need)}
    # The one table that the parameter ContainerTables leaves out.
    assert denied == {("RetrieveInventory", iam.Need("dynamodb:DescribeTable", iam.table_arn("payroll")))}


def test_no_policy_allows_what_none_of_its_functions_does(used):
    granted, exercised = set(), set()
    for function in used.template.functions:
        needs = [need for asker, need in used.needs if asker == function]
        for policy, statements in used.template.policies(function).items():
            own = {(policy, *right) for each in statements for need in needs for right in iam.rights_used(each, need)}
            assert own, f"{function} has no use for {policy}"
            exercised |= own
            granted |= {(policy, *right) for each in statements for right in iam.rights_of(each)}
    assert sorted(right for right in granted - exercised if right[1] not in NOT_EXERCISED) == []


def test_no_tool_can_make_a_token_or_a_member_and_only_one_can_write_rows(stack):
    template, table = stack.template, iam.table_arn(stack.name)

    def able(action, resource, *partitions):
        need = iam.Need(action, resource, frozenset(partitions))
        return {function for function in template.functions if iam.allows(template, function, need)}

    assert able("dynamodb:PutItem", table, "credentials") == {"OAuth", "Web"}
    assert able("dynamodb:PutItem", table, "members") == {"Web"}
    assert able("dynamodb:UpdateItem", table, "credentials") == able("dynamodb:UpdateItem", table, "members") == set()
    assert able("dynamodb:PutItem", table, "heads") == {"Execute", "Web"}
    assert able("secretsmanager:GetSecretValue", template.outputs["TableWriterSecret"]) == {"Execute", "Web"}
    assert able("secretsmanager:GetSecretValue", template.outputs["TableReaderSecret"]) == {
        "Describe",
        "Execute",
        "Web",
    }
    assert able("secretsmanager:GetSecretValue", template.outputs["QueryReaderSecret"]) == {
        "RunQuery",
        "ShowQuery",
        "Execute",
        "Web",
    }
    signing = able("secretsmanager:GetSecretValue", template.outputs["SigningSecret"])
    assert signing == template.functions.keys() - {"OAuth", "Web"}
    encryption = template.functions["OAuth"]["Environment"]["TABLEGATE_ENCRYPTION_SECRET"]
    assert able("secretsmanager:GetSecretValue", encryption) == {"OAuth"}
    assert able("dynamodb:PutItem", table, "queries") == {"Web"}
    for action in ("Scan", "Query", "GetItem", "BatchGetItem"):
        assert able(f"dynamodb:{action}", iam.table_arn("a-container"), "members") == set()


def test_each_clickhouse_user_sends_only_what_it_is_granted(used):
    sent = {}
    for user, statement in used.clickhouse.statements:
        needs = sent.setdefault(user, set())
        needs.update(re.findall(r"(?:FROM|JOIN) (format(?=\()|tablegate\.\w+)", re.sub('[`"]', "", statement)))
        if not statement.startswith(("SELECT", "WITH")):
            needs.add(" ".join(statement.split()[:3]))
    assert sent == {
        "tablegate_dataset_reader": {"tablegate.contacts", "tablegate.bol_shipments"},
        "tablegate_query_reader": {"tablegate.contacts", "tablegate.tablegate_rows"},
        "tablegate_table_reader": {"tablegate.tablegate_rows"},
        "tablegate_table_writer": {"tablegate.tablegate_rows", "INSERT INTO tablegate.tablegate_rows"},
    }
