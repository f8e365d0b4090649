from urllib.parse import parse_qs, urlsplit

from tablegate.access.members import set_active
from tablegate.deployment import Once
from tablegate.stores.aws import aws_client
from tablegate.stores.files import BucketFiles
from tests.support.site import ADMIN, JANE, OMAR
from tests.web.crm import MARKUP, make_sheet, make_sheet_of_every_type
from tests.web.person import Person

FILE = "A file of up to 50 MB"


def first_record(site, sheet, email=JANE):
    return Person(site, email).open(f"{sheet.path}/records/1")


def test_saving_writes_only_the_cells_that_the_person_changed(site):
    sheet = make_sheet(site)
    page = first_record(site, sheet, ADMIN)
    sheet.update("id = 1", Stage="Won", Name="From the assistant")
    saved = page.press("Save", {"Value": " 7.25 ", "Due": "", "Urgent": False, "Big, slow": True, "Signed": False})
    changed = {"Value": "7.25", "Due": None, "Tags": ["Big, slow"], "Signed": False}
    assert sheet.rows()[0] == changed | {"id": 1, "Name": "From the assistant", "Stage": "Won", "Quote": None}
    (line,) = [line for line in site.log if line["tool"] == "page.edit"]
    assert (line["member"], line["columns"], line["wrote"]) == (ADMIN, list(changed), True)
    assert "Value €1,200.50 → €7.25" in saved.texts("#history li")[0]


def test_saving_an_untouched_form_writes_nothing_whatever_its_cells_hold(site):
    sheet, _ = make_sheet_of_every_type(site, MARKUP)
    sheet.update("id = 1", **{MARKUP: "\n two\r\nlines\r ", "person": OMAR})
    set_active(site.deployment.state, OMAR, False)
    site.log.clear()
    assert first_record(site, sheet).press("Save").status == 200
    assert not any(line.get("wrote") for line in site.log)


def test_a_bad_cell_saves_nothing_keeps_the_form_and_is_named(site):
    sheet = make_sheet(site)
    before = sheet.rows()
    refused = first_record(site, sheet).press("Save", {"Name": "Typed", "Value": "12 and a half", "Due": "2025-02-30"})
    assert (refused.status, sheet.rows()) == (400, before)
    assert [each["value"] for each in refused.html.select("[aria-invalid]")] == ["12 and a half", "2025-02-30"]
    assert "not a day of the calendar" in refused.text
    refused.press("Save", {"Value": "12.5", "Due": "2025-02-28"})
    assert sheet.rows(columns=["Name", "Value"])[0] == {"Name": "Typed", "Value": "12.5"}


def test_a_form_outlives_a_rename_and_says_when_its_column_has_gone(site):
    sheet = make_sheet(site)
    page = first_record(site, sheet)
    sheet.edit({"op": "rename", "column": "Name", "to": "Deal"}, {"op": "drop", "column": "Value"})
    refused = page.press("Save", {"Name": "Typed", "Value": "1"})
    assert ("dropped or retyped" in refused.text, refused.texts("#stranded pre")) == (True, ["1"])
    refused.press("Save")
    assert sheet.rows()[0]["Deal"] == "Typed"


def test_saving_shows_a_newer_value_before_it_replaces_it_and_keeps_a_newer_tag(site):
    sheet = make_sheet(site)
    page = first_record(site, sheet)
    sheet.edit({"op": "options", "column": "Tags", "add": ["Theirs"]})
    sheet.update("id = 1", Name="From the assistant", Tags={"$add": ["Theirs"]})
    refused = page.press("Save", {"Name": "Mine", "Big, slow": True})
    assert (refused.status, refused.texts(".now:not([hidden])")) == (409, ["It now holds From the assistant"])
    refused.press("Save")
    assert sheet.rows(columns=["Name", "Tags"])[0] == {"Name": "Mine", "Tags": ["Urgent", "Theirs", "Big, slow"]}
    first_record(site, sheet).press("Archive")
    assert "Typed too late" in page.press("Save", {"Name": "Typed too late"}).texts("pre")


def test_an_upload_replaces_a_file_only_when_that_is_chosen(site):
    sheet = make_sheet(site)
    stale = first_record(site, sheet)
    page = stale.press("Upload", {FILE: ("a.txt", b"a")}).press("Upload", {FILE: ("b.txt", b"b")})
    assert stale.press("Upload", {FILE: ("c.txt", b"c")}).status == 409
    assert (sheet.rows()[0]["Quote"], page.texts("#place option")) == (
        "a.txt",
        ["The body", "Quote, in place of a.txt"],
    )
    page.press("Upload", {FILE: ("d.txt", b"d"), "Put it in": "Quote"})
    assert sheet.rows()[0]["Quote"] == "d.txt"


def test_a_record_is_added_with_a_link_chosen_by_name(site):
    sheet, _ = make_sheet_of_every_type(site, "Acme")
    form = Person(site, JANE).open(sheet.path).follow("New record")
    assert "is empty" in form.press("Add record").text
    refused = form.press("Add record", {"relation": "acme", "rating": "6"})
    assert "at most 5" in refused.text
    assert refused.press("Add record", {"rating": "4"}).path == f"{sheet.path}/records/2"
    assert sheet.rows()[1]["relation"]["label"] == "Acme"


def test_a_reader_is_offered_no_write_and_can_make_none(site):
    sheet, omar = make_sheet(site), Person(site, OMAR)
    before, owners = sheet.rows(), first_record(site, sheet)
    page = omar.open(owners.path)
    assert "€1,200.50" in page.text and not page.html.select("main form")
    csrf = page.filled("Sign out")[2]
    for method, address, fields in [
        owners.filled("Save", {"Name": "Mine"}),
        owners.filled("Archive"),
        owners.filled("Upload", {FILE: ("a.txt", b"a")}),
        owners.follow("Edit the body").filled("Save", {"Body, in Markdown": "Mine"}),
        Person(site, JANE).open(f"{sheet.path}/records/new").filled("Add record", {"Name": "Mine"}),
    ]:
        assert omar.send(method, address, fields | csrf).status == 403, address
    assert sheet.rows() == before


def test_the_owner_alone_archives_sees_and_restores_a_row(site):
    sheet, admin = make_sheet(site), Person(site, ADMIN)
    assert not first_record(site, sheet, ADMIN).buttons("Archive")
    archived = first_record(site, sheet).press("Archive")
    assert [row["id"] for row in sheet.rows()] == [2, 3]
    assert admin.open(archived.path).status == 404
    assert "Alpha" not in admin.open("/activity").text
    archived.follow("Deals").follow("Archived").follow("Open record 1").press("Restore")
    assert [row["id"] for row in sheet.rows()] == [1, 2, 3]


def test_a_body_is_never_saved_over_one_that_its_editor_has_not_seen(site):
    sheet = make_sheet(site)
    editor = first_record(site, sheet).follow("Edit the body")
    sheet.run("db.update_rich", record_id=1, body="From the assistant")
    refused = editor.press("Save", {"Body, in Markdown": "\n**Mine**\nand more"})
    assert (refused.status, refused.texts("pre")) == (409, ["From the assistant"])
    assert refused.press("Save").texts("#body strong") == ["Mine"]
    assert sheet.run("db.get_rich", record_id=1)["body"] == "\n**Mine**\nand more"


def test_an_upload_comes_back_whole_and_only_as_an_attachment(site):
    sheet, content = make_sheet(site), bytes(range(256)) * 2**14
    page = first_record(site, sheet).press("Upload", {FILE: ("page.html", content)})
    assert sheet.rows()[0]["Quote"] == "page.html"
    name = "50% [größer] #1?.html"
    page = page.press("Upload", {FILE: (name, b"<script>"), "Put it in": ""})
    assert page.texts("#files a") == [name, "page.html"] and page.texts("#body a") == [name]
    assert len(sheet.run("db.get_rich", record_id=1)["media"]) == 1
    for label, expected in ((name, b"<script>"), ("page.html", content)):
        response = Person(site, OMAR).http.get(page.html.find("a", string=label)["href"])
        assert response.content == expected
        assert response.headers["content-disposition"].startswith("attachment;")
        assert response.headers["content-type"] == "application/octet-stream"
    refused = page.press("Upload", {FILE: ("big.bin", bytes(50 * 2**20 + 1))})
    assert (refused.status, "over 50 MB" in refused.text) == (413, True)
    assert "No file was chosen" in page.press("Upload").text


def test_a_file_in_s3_is_fetched_from_there_as_an_attachment(make_site, aws_endpoint):
    s3 = aws_client("s3", timeout=30, endpoint=aws_endpoint, signature_version="s3v4")
    s3.create_bucket(Bucket="page-uploads")
    site = make_site(open_files=Once(lambda: BucketFiles(s3, "page-uploads")))
    sheet = make_sheet(site)
    first_record(site, sheet).press("Upload", {FILE: ("page.html", b"<script>")})
    response = Person(site, OMAR).http.get(f"{sheet.path}/files/page.html")
    assert (response.content, str(response.url).startswith(aws_endpoint)) == (b"<script>", True)
    assert parse_qs(urlsplit(str(response.url)).query)["response-content-disposition"][0].startswith("attachment;")


def test_a_file_that_only_archived_rows_name_is_the_owners_alone(site):
    sheet, omar = make_sheet(site), Person(site, OMAR)
    page = first_record(site, sheet).press("Upload", {FILE: ("cell.txt", b"x")})
    page = page.press("Upload", {FILE: ("body (1).txt", b"x"), "Put it in": ""})
    addresses = [link["href"] for link in page.html.select("#files a")]
    assert [omar.open(address).status for address in addresses] == [200, 200]
    assert (site.log[-1]["table"], site.log[-1]["columns"]) == (sheet.id, ["(a file)"])
    page.press("Archive")
    assert [omar.open(address).status for address in addresses] == [404, 404]
    assert Person(site, JANE).open(addresses[0]).status == 200


def test_a_refused_upload_is_not_kept(site):
    sheet = make_sheet(site)
    sheet.run("db.update_rich", record_id=1, body="x" * (256 * 1024 - 5))
    assert first_record(site, sheet).press("Upload", {FILE: ("cv.txt", b"x"), "Put it in": ""}).status == 400
    assert Person(site, JANE).open(f"{sheet.path}/files/cv.txt").status == 404


def test_a_body_typed_for_a_record_that_was_archived_meanwhile_is_shown_again(site):
    sheet = make_sheet(site)
    editor = first_record(site, sheet).follow("Edit the body")
    first_record(site, sheet).press("Archive")
    assert editor.press("Save", {"Body, in Markdown": "An hour's work"}).texts("textarea") == ["An hour's work"]


def test_archiving_also_hides_a_file_that_the_body_links_by_its_name_alone(site):
    sheet = make_sheet(site)
    page = first_record(site, sheet).press("Upload", {FILE: ("my cv.pdf", b"x"), "Put it in": ""})
    sheet.run("db.update_rich", record_id=1, body="[CV](my%20cv.pdf)", allow_media_loss=True)
    address = page.html.select_one("#files a")["href"]
    assert Person(site, OMAR).open(address).status == 200
    page.press("Archive")
    assert Person(site, OMAR).open(address).status == 404
