"""Files' names through a gateway that decodes paths as an HTTP API does."""

from urllib.parse import quote

import pytest

from tests.support.site import JANE
from tests.support.tables import Sheet
from tests.web.person import Person

NAMES = ["a", "a?b", "a%3Fb", "a b", "a%20b", "#1 it’s 5€+.txt", "रिपोर्ट.pdf", "Screenshot 9.41.00\u202fAM.png"]


@pytest.mark.parametrize("place", ["stack", "site"])
def test_each_link_leads_to_its_own_file_also_one_stored_by_an_earlier_version(request, place):
    site = request.getfixturevalue(place)
    sheet, jane = Sheet.create(site.assistant(), [{"name": "Name", "type": "text"}], [{}, {}]), Person(site, JANE)
    path = f"/tables/{sheet.id}"
    for name in NAMES:
        jane.open(f"{path}/records/1").press("Upload", {"A file of up to 50 MB": (name, name.encode())})
    sheet.run("update_rich", record_id=2, body=" ".join(f"[x]({path}/files/{quote(name, safe='')})" for name in NAMES))
    for record in (1, 2):
        links = jane.open(f"{path}/records/{record}").html.select("#body a[rel]")
        assert [jane.http.get(link["href"]).text for link in links] == NAMES
    assert jane.http.get(f"{path}/files/a%3Fb").text == "a", "the gateway is to cut a path where AWS does"
