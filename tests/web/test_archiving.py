"""From an assistant's refused delete to the owner's one click."""

import pytest

from tests.support.site import ADMIN, JANE, Refused
from tests.web.crm import make_sheet
from tests.web.person import Person


def withheld(sheet, **args):
    with pytest.raises(Refused, match="DELETE_WITHHELD") as refused:
        sheet.run("db.delete", **args)
    return refused.value.error


def test_the_owner_sees_just_those_rows_and_archives_them_in_one_click(site):
    sheet = make_sheet(site)
    make_sheet(site, [{"name": "Deal", "type": "relation", "table_session": sheet.id}], [{"Deal": 3}], name="Tasks")
    address = withheld(sheet, record_ids=[3, 2, 3])["archive_url"]
    assert withheld(sheet, condition="WHERE NOT signed")["archive_url"] == address
    others, page = Person(site, ADMIN).open(address), Person(site, JANE).open(address)
    assert not others.buttons("Archive") and JANE in others.text
    assert "Gamma" in page.text and "Alpha" not in page.text and "linked from 1 row of Tasks" in page.text
    assert len(sheet.rows()) == 3
    done = page.press("Archive")
    assert [row["id"] for row in sheet.rows()] == [1]
    assert "Nothing to archive" in page.anew().press("Archive").text
    done.press("Undo")
    assert len(sheet.rows()) == 3


@pytest.mark.parametrize("args", [{}, {"record_ids": "all"}, {"condition": "id > 9"}, {"ids": list(range(501))}])
def test_a_delete_that_names_no_rows_is_withheld_all_the_same(site, args):
    error = withheld(make_sheet(site), **args)
    assert "archive_url" not in error and "record_ids" in error["remedy"]
