"""Every form of every page is sent twice, in a stack, and its work is done once."""

import re
from unittest import mock

from tablegate_functions.web.routes import ROUTES
from tests.slow.stack.test_roles import OUT_OF_BOUNDS, use_oauth, use_pages, use_tables
from tests.support.browsing import AsBrowser

SECRET = re.compile(r"tg_[\w-]{60}")


def everything_stored(stack):
    pages = stack.client("dynamodb").get_paginator("scan").paginate(TableName=stack.name)
    items = [repr(sorted(item.items())) for page in pages for item in page["Items"]]
    s3 = stack.client("s3")
    buckets = [each["Name"] for each in s3.list_buckets()["Buckets"] if each["Name"].startswith(stack.name)]
    files = [each["Key"] for bucket in buckets for each in s3.list_objects_v2(Bucket=bucket).get("Contents", ())]
    inserts = sum(statement.startswith("INSERT") for _, statement in stack.clickhouse.statements)
    return sorted(item for item in items if "'sendings'" not in item), files, inserts, " ".join(items)


def test_every_post_route_does_its_work_once_and_shows_the_first_result_again(make_stack):
    stack = make_stack(OUT_OF_BOUNDS, {"ContainerTables": "stack-*"})
    made, send, worked, told = use_tables(stack), AsBrowser.handle_request, [], []

    def send_twice(transport, request):
        if request.method != "POST" or b"once" not in request.read() or not str(request.url).startswith(stack.url):
            return send(transport, request)
        before, first = everything_stored(stack), send(transport, request)
        first.read()
        if first.status_code >= 400:
            return first
        after, second = everything_stored(stack), send(transport, request)
        second.read()
        assert everything_stored(stack)[:3] == after[:3], request.url.path
        if after[:3] != before[:3]:
            worked.append(request.url.path)
            # A link to a file expires, so a download leads back to its page.
            is_download = request.url.path.endswith("/download")
            result = (not is_download and first.headers.get("location")) or first.headers["content-location"]
            assert (second.status_code, second.headers["location"]) == (303, result)
        told.extend(SECRET.findall(first.text + first.headers.get("set-cookie", "")))
        told.extend(re.findall(r"code=([\w-]+)", first.headers.get("location", "")))
        assert not [secret for secret in told if secret in after[3] or secret in second.text]
        return first

    with mock.patch.object(AsBrowser, "handle_request", send_twice):
        use_oauth(stack)
        use_pages(stack, *made)
    paths = ["/oauth/consent", *(route.path for route in ROUTES if route.method == "POST")]
    patterns = {path: re.sub("{[a-z_]+}", "[^/]+", path) for path in paths}
    assert [path for path, pattern in patterns.items() if not any(re.fullmatch(pattern, each) for each in worked)] == []
    assert len(told) >= 5
