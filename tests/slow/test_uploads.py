"""In a stack, a browser sends files straight to the bucket."""

from tablegate.deployment import Once
from tablegate.stores.aws import aws_client
from tablegate_functions.environment import bucket_files
from tests.stack.template import Template
from tests.support.site import JANE
from tests.web.crm import make_sheet


def test_files_too_large_for_a_function_are_imported_and_attached(make_site, open_browser, aws_endpoint):
    client = aws_client("s3", timeout=10, endpoint=aws_endpoint)
    client.create_bucket(Bucket="uploads")
    rules = Template().resources["FilesBucket"]["Properties"]["CorsConfiguration"]["CorsRules"]
    client.put_bucket_cors(Bucket="uploads", CORSConfiguration={"CORSRules": rules})
    site = make_site(open_files=Once(lambda: bucket_files("uploads", aws_endpoint)))
    sheet, tab, sent = make_sheet(site, rows=[]), open_browser(site, JANE), []
    tab.on("request", lambda each: each.url.startswith(site.pages_url) and sent.append(each))
    content = b"Name\n" + (b"x" * 999 + b"\n") * 8000
    file = {"name": "big.csv", "mimeType": "text/csv", "buffer": content}

    tab.goto(f"{sheet.path}/import")
    tab.get_by_label("A file of").set_input_files(file)
    tab.get_by_role("button", name="Preview").click()
    tab.get_by_role("button", name="Import", exact=True).click()
    tab.get_by_role("heading", name="Imported 8,000 rows").wait_for()

    tab.goto(f"{sheet.path}/records/1")
    tab.get_by_label("A file of").set_input_files(file)
    tab.get_by_role("button", name="Upload").click()
    with tab.expect_download() as download:
        tab.locator("#files a").click()
    assert download.value.path().read_bytes() == content
    assert 0 < max(int(each.header_value("content-length") or 0) for each in sent) < 10_000
