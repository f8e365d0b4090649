"""What archiving hides, what a token without `read` can't learn, and what is a proposal's author's alone."""

import json
import re

import pytest

from tablegate.tables.rows import files
from tests.support.site import ADMIN, JANE, OMAR, Refused
from tests.web.crm import DEALS, PACKAGES, Sheet, make_sheet
from tests.web.person import Person

UPLOAD = "A file of up to 50 MB"


def refusal(sheet, alias, **args):
    with pytest.raises(Refused) as refused:
        sheet.run(alias, **args)
    return refused.value.error


def test_an_archived_rows_title_is_no_links_label_but_on_its_owners_pages(site):
    companies = make_sheet(site, DEALS[:1], [{"Name": "Secret Ltd"}, {"Name": "Open Ltd"}], name="Companies")
    columns = [DEALS[0], {"name": "Company", "type": "relation", "table_session": companies.id}]
    deals = make_sheet(site, columns, [{"Name": "Deal", "Company": 2}])
    write, jane = deals.update("id = 1", Company=1), Person(site, JANE)
    jane.open(f"{companies.path}/records/1").press("Archive")

    link = {"table_session": companies.id, "record_id": 1, "label": None, "archived": True}
    assert deals.rows()[0]["Company"] == link
    [cell] = deals.assistant.call("nirvai_describe", kind="activity", ref=write["activity_id"])["changes"][0]["cells"]
    assert (cell["before"]["label"], cell["after"]) == ("Open Ltd", link)
    pages = [deals.path, f"{deals.path}/records/1", "/activity", write["activity_url"]]
    for person in (Person(site, OMAR), Person(site, ADMIN)):
        assert [page for page in pages if "Secret" in person.open(page).response.text] == []
    assert all("Secret Ltd (archived)" in jane.open(page).text for page in pages)
    deals.edit({"op": "retype", "column": "Company", "to": {"type": "text"}})
    assert deals.rows()[0]["Company"] == "1"


@pytest.fixture
def archived_files(site):
    """Record 1 is archived. It has a file in its cell, one in its body, and had another. Record 2 shares one."""
    sheet, jane = make_sheet(site), Person(site, JANE)
    for name, place in (("secret old", "Quote"), ("secret cell", "Quote"), ("secret body", ""), ("shared", "")):
        jane.open(f"{sheet.path}/records/1").press("Upload", {UPLOAD: (f"{name}.pdf", b"x"), "Put it in": place})
    sheet.update("id = 2", Quote="shared.pdf")
    jane.open(f"{sheet.path}/records/1").press("Archive")
    return sheet


def test_an_archived_rows_files_are_named_nowhere_until_it_is_restored(site, archived_files):
    sheet, admin = archived_files, Person(site, ADMIN)
    assert sheet.assistant.call("nirvai_describe", ref=sheet.id)["files"] == ["shared.pdf"]
    for page in (f"{sheet.path}/records/2", f"{sheet.path}/records/new", "/activity"):
        assert "secret" not in admin.open(page).response.text
    assert [admin.open(f"{sheet.path}/files/{name}.pdf").status for name in ("secret old", "shared")] == [404, 200]
    Person(site, JANE).open(f"{sheet.path}/records/1").press("Restore")
    assert len(sheet.assistant.call("nirvai_describe", ref=sheet.id)["files"]) == 4


@pytest.mark.parametrize("most_examined", [200, 2])
def test_an_uploads_name_tells_nothing_of_hidden_files_names(site, archived_files, monkeypatch, most_examined):
    def named(email, name):
        page = Person(site, email).open(f"{archived_files.path}/records/3")
        page.press("Upload", {UPLOAD: (f"{name}.pdf", b"x"), "Put it in": "Quote"})
        return archived_files.rows("id = 3")[0]["Quote"].replace(name, "NAME")

    monkeypatch.setattr(files, "_MOST_FILES_EXAMINED", most_examined)
    assert named(ADMIN, "secret cell") == named(ADMIN, "a guess") == "NAME (record 3).pdf"
    assert named(JANE, "the owner's") == "NAME.pdf"
    Person(site, JANE).open(f"{archived_files.path}/records/1").press("Restore")
    assert named(ADMIN, "nothing is hidden") == "NAME.pdf"


def test_no_write_brings_a_hidden_file_back(site, archived_files):
    sheet, name = Sheet(site.assistant(ADMIN), archived_files.id), "secret cell.pdf"
    assert refusal(sheet, "db.update", condition="id = 3", values={"Quote": name})["code"] == "FILE_NOT_FOUND"
    # The same answer for a name that is a hidden file's as for one that is nobody's.
    for version, linked in enumerate(("no such.pdf", name), 1):
        assert (
            sheet.run("db.update_rich", record_id=3, body=f"[a](<{linked}>)", allow_media_loss=True)["version"]
            == version
        )
    assert Person(site, ADMIN).open(f"{sheet.path}/records/3").html.select_one("#files").text.strip() == "No files."
    sheet.update("id = 3", Name=name)
    sheet.edit({"op": "retype", "column": "Name", "to": {"type": "file"}})
    assert Person(site, ADMIN).open(f"{sheet.path}/files/{name}").status == 404


def test_the_owners_undo_brings_no_hidden_file_back(site, archived_files):
    sheet, name = Sheet(site.assistant(ADMIN), archived_files.id), "secret cell.pdf"
    retype = sheet.edit({"op": "retype", "column": "Quote", "to": {"type": "text"}})
    sheet.update("id = 3", Quote=name)
    assert "Quote stays as it is" in Person(site, JANE).open(f"/activity/{retype['activity_id']}").press("Undo").text
    assert Person(site, ADMIN).open(f"{sheet.path}/files/{name}").status == 404


@pytest.mark.parametrize("link", ["spec%20(2).pdf", "spec%20%282%29.pdf", r"spec&#32;\(2\).pdf", "%73pec%20(2).pdf"])
def test_a_link_counts_however_it_is_escaped(site, link):
    sheet, jane = make_sheet(site), Person(site, JANE)
    jane.open(f"{sheet.path}/records/1").press("Upload", {UPLOAD: ("spec (2).pdf", b"x"), "Put it in": "Quote"})
    sheet.run("db.update_rich", record_id=2, body=f"[spec]({sheet.path}/files/{link})")
    for record, status in ((1, 200), (2, 404)):
        jane.open(f"{sheet.path}/records/{record}").press("Archive")
        assert Person(site, OMAR).open(f"{sheet.path}/files/spec (2).pdf").status == status


def test_a_name_that_an_archived_row_mentions_does_not_hide_a_new_upload(site):
    sheet, jane = make_sheet(site), Person(site, JANE)
    sheet.update("id = 1", Name="plan.pdf")
    jane.open(f"{sheet.path}/records/1").press("Archive")
    jane.open(f"{sheet.path}/records/2").press("Upload", {UPLOAD: ("plan.pdf", b"x"), "Put it in": "Quote"})
    assert sheet.rows("id = 2")[0]["Quote"] == "plan.pdf"
    assert Person(site, OMAR).open(f"{sheet.path}/files/plan.pdf").status == 200


def test_a_token_that_may_not_read_cannot_guess_at_a_bodys_media(site):
    sheet = make_sheet(site)
    sheet.run("db.update_rich", record_id=1, body="![p](right.png)")
    blind = Sheet(site.assistant(JANE, scopes=["write"]), sheet.id)
    for guess in ("right", "wrong"):
        assert refusal(blind, "db.update_rich", record_id=1, body=f"![p]({guess}.png)")["code"] == "MEDIA_WOULD_BE_LOST"


def test_an_archived_row_keeps_its_file_through_retypes(site, archived_files):
    for kind in ("text", "file"):
        archived_files.edit({"op": "retype", "column": "Quote", "to": {"type": kind}})
    Person(site, JANE).open(f"{archived_files.path}/records/1").press("Restore")
    assert archived_files.rows("id = 1")[0]["Quote"] == "secret cell.pdf"


def test_a_live_row_keeps_through_retypes_a_file_that_an_archived_row_shares(site, archived_files):
    for kind in ("text", "file"):
        plan = archived_files.edit({"op": "retype", "column": "Quote", "to": {"type": kind}})["plan"]
        assert (plan[0]["cells_lost"], archived_files.rows("id = 2")[0]["Quote"]) == (0, "shared.pdf")


def test_a_token_that_may_not_read_gets_no_first_answer_that_needed_reading(site):
    reader = make_sheet(site)
    blind = Sheet(site.assistant(JANE, ["write"]), reader.id)
    telling = {"condition": "stage = 'Won'", "values": {"Signed": True}, "idempotency_key": "a"}
    silent = {"condition": "id = 1", "values": {"Signed": True}, "idempotency_key": "b"}
    reader.run("db.update", **telling)
    assert refusal(blind, "db.update", **telling)["code"] == "scope_required"
    assert reader.run("db.update", **silent) == blind.run("db.update", **silent) | {"changed_count": 0}


def test_without_the_scope_read_no_answer_depends_on_a_cell(site):
    reader = make_sheet(site)
    reader.edit({"op": "add", "column": {"name": "Next", "type": "relation", "table_session": reader.id}})
    reader.run("db.update_rich", record_id=1, body="![plan](secret.png)")
    blind = Sheet(site.assistant(JANE, ["write"]), reader.id)
    probes = [
        ("db.update", {"condition": condition, "values": {"Signed": True}, "expect_count": 9})
        for condition in ("stage = 'Won'", "id = 1 AND value > 1000", "created_at > '2020-01-01'", "Signed")
    ]
    probes.append(("db.insert", {"records": [{"Name": "Gamma"}], "upsert_on": ["Name"]}))
    probes += [
        ("db.update", {"condition": "id = 1", "values": {"Name": {"$expr": "'x'"}}}),
        ("db.update", {"condition": "id = 1", "values": {"Name": "x"}, "dry_run": True}),
        ("db.update", {"condition": "next.id = 1", "values": {"Name": "x"}}),
        ("db.update", {"records": [{"id": 1, "values": {"Name": "x"}, "expect": {"Stage": "Won"}}]}),
        ("db.insert", {"records": [{"Next": "Gamma"}]}),
        ("db.insert", {"records": [{}], "dry_run": True}),
        ("db.insert", {"sql": "SELECT 'x' AS name"}),
    ]
    for change in ({"op": "options", "remove": ["Won"]}, {"op": "drop"}, {"op": "retype", "to": {"type": "number"}}):
        probes.append(("db.edit", {"changes": [change | {"column": "Stage"}]}))
    for alias, args in probes:
        error = refusal(blind, alias, **args)
        assert (error["code"], error["scope"]) == ("scope_required", "read"), args
    lost = refusal(blind, "db.update_rich", record_id=1, body="")
    assert lost["code"] == "MEDIA_WOULD_BE_LOST" and "secret" not in json.dumps(lost)

    assert blind.update("id = 1", Tags={"$add": ["Urgent"]}, Next="2")["updated_count"] == 1
    assert "changed_count" not in blind.update("id = 1", Tags={"$remove": ["Urgent"]})
    assert "archive_url" not in refusal(blind, "db.delete", condition="stage = 'Won'")
    assert blind.update("id IN (1, 2)", Stage="Lost")["updated_count"] == 2
    assert blind.update("WHERE true", Signed=True)["updated_count"] == 3
    assert blind.run("db.insert", records=[{"Name": "Delta"}])["inserted_ids"] == [4]
    assert blind.edit({"op": "add", "column": {"name": "More", "type": "text"}})["applied"]


def test_a_proposal_is_in_its_authors_feed_alone_with_a_link(site):
    arguments = {"alias": "db.propose", "args": {"packages": PACKAGES}, "description": "Secret layoffs"}
    proposal, jane = site.assistant(JANE).call("nirvai_execute", **arguments), Person(site, JANE)
    assert jane.open("/activity").follow("Open the proposal").path in proposal["url"]
    created = jane.open(proposal["url"]).press("Create", nth=1).follow("Candidates")
    assert created.status == 200 and jane.open("/activity").text.count("Secret layoffs") == 2
    for email in (OMAR, ADMIN):
        person, assistant = Person(site, email), site.assistant(email)
        feed = person.open("/activity")
        [visible] = set(re.findall(r"act_\w+", feed.response.text))
        assert "created the space Hiring" in feed.text
        for shown in (feed.response.text, person.open(f"/activity/{visible}").response.text):
            assert "Secret" not in shown and proposal["proposal_id"] not in shown
        assert assistant.call("nirvai_describe", kind="activity", ref=visible)["description"] == ""
        assert person.open(proposal["activity_url"]).status == 404
        error = assistant.refusal("nirvai_describe", kind="activity", ref=proposal["activity_id"])
        assert error["code"] == "ACTIVITY_NOT_FOUND"


def test_the_feed_fills_its_page_past_other_peoples_proposals(site):
    make_sheet(site)
    for _ in range(25):
        site.assistant(JANE).run("db.propose", packages=PACKAGES[1:])
    feed = Person(site, OMAR).open("/activity")
    assert len(feed.html.select(".feed > li")) == 3 and "Older" not in feed.text
