"""Links by their labels, reading through a link, and saved views in db.select."""

import pytest

from tablegate.tables.model.gate import open_table
from tablegate.tables.rows.archiving import set_archived
from tablegate.tables.spaces.sharing import share
from tablegate.tables.storage.journal import Intent
from tests.support.site import OMAR
from tests.support.tables import Direct, Sheet

NAME = {"name": "Name", "type": "text"}
SIZE = {"name": "Size", "type": "select", "options": ["Small", "Big"]}
GERMAN = {"name": "German", "condition": "WHERE company.country = 'DE' AND size = 'Big' ORDER BY name DESC"}


def link_to(sheet, name):
    return {"name": name, "type": "relation", "table_session": sheet.id}


@pytest.fixture
def companies(jane):
    columns = [NAME, {"name": "Country", "type": "text"}, SIZE, {"name": "Discount", "type": "currency"}]
    rows = [
        ("Acme", "DE", "Big", "0.1"),
        ("Émile", "FR", "Small", "0.2"),
        ("1", "DE"),
        ("Twin",),
        ("twin ",),
        ("Gone", "DE"),
    ]
    names = [column["name"] for column in columns]
    sheet = Sheet.create(jane, columns, [dict(zip(names, row, strict=False)) for row in rows], name="Companies")
    sheet.edit({"op": "add", "column": link_to(sheet, "Parent")})
    sheet.update("id = 2", {"Parent": "acme"})
    return sheet


@pytest.fixture
def deals(jane, companies):
    columns = [NAME, link_to(companies, "Company"), SIZE, {"name": "Value", "type": "currency"}]
    rows = [
        ("a", 1, "Big", 10),
        ("b", 2, "Big", 20),
        ("c", 3, "Big", 30),
        ("d", 6, "Big", 40),
        ("e", None, "Small", 50),
    ]
    names = [column["name"] for column in columns]
    sheet = Sheet.create(jane, columns, [dict(zip(names, row, strict=True)) for row in rows], [GERMAN])
    set_archived(Intent(jane.call(), "archive"), companies.id, [6], True)
    return sheet


def make_private(sheet):
    share(sheet.runner.call(), open_table(sheet.runner.call(), sheet.id).space_id, "everyone", "none")


def test_a_link_is_written_by_its_label_unless_that_could_mean_two_rows(deals):
    given = [" ÉMILE", {"$relation": {"label": "acme"}}, {"$relation": {"label": "1"}}, "2", "#1", 1]
    answer = deals.insert(*({"Company": each} for each in [*given, "TWIN", "1", "Gone", "Nobody"]))
    assert [each["record_id"] for each in deals.values("Company", "id > 5")] == [2, 1, 3, 2, 1, 1]
    assert [(each["code"], each.get("record_ids")) for each in answer["row_errors"]] == [
        ("AMBIGUOUS_LABEL", [4, 5]),
        ("AMBIGUOUS_LABEL", [1, 3]),
        *[("RELATION_RECORD_NOT_FOUND", None)] * 2,
    ]
    assert deals.insert({"Company": "émile", "Value": 1}, upsert_on=["Company"])["row_errors"]
    deals.run("update", records=[{"id": 1, "values": {"Company": "Émile"}, "expect": {"Company": "ACME"}}])
    assert deals.refusal("update", condition="true", values={"Company": "twin"})["record_ids"] == [4, 5]


def test_text_that_is_retyped_to_a_link_finds_its_rows_and_comes_back(jane, companies):
    sheet = Sheet.create(jane, [NAME], [{"Name": name} for name in ("ACME", "2", "Twin", "Nobody")])
    write = sheet.edit({"op": "retype", "column": "Name", "to": {"type": "relation", "table_session": companies.id}})
    assert [each and each["label"] for each in sheet.values("Name")] == ["Acme", "Émile", None, None]
    jane.undo(write)
    assert sheet.values("Name") == ["ACME", "2", "Twin", "Nobody"]


@pytest.mark.parametrize(
    ("condition", "names"),
    [
        ("company.country = 'DE'", "ac"),
        ("Company.Size = 'big' OR company.parent.name = 'Acme'", "ab"),
        ("company.country IS NULL", "de"),
        ("ORDER BY company.name DESC", "bacde"),
        ("company = 'ACME'", "a"),
        ("company = 1 OR company = '1'", "ac"),
        ("company IN ('émile', 'Gone')", "b"),
        ("company != 'Acme'", "bc"),
        ("company ILIKE '%M%'", "ab"),
        ("company.parent = 'acme' AND company.discount * value = 4", "b"),
    ],
)
def test_a_condition_goes_through_a_link_to_live_rows_alone(deals, condition, names):
    assert "".join(deals.values("Name", condition)) == names


def test_columns_groups_and_updates_go_through_a_link(deals, companies):
    (row,) = deals.rows("id = 2", "company.country", "company.parent", "company.discount AS off")
    assert (row["company.country"], row["company.parent"]["label"], row["off"]) == ("FR", "Acme", "0.2")
    totals = deals.rows("GROUP BY company.country", "company.country", "sum(value) AS total")
    assert [tuple(each.values()) for each in totals] == [("DE", "40"), ("FR", "20"), (None, "90")]
    deals.update("company.discount > 0", {"Value": {"$expr": "value * (1 - company.discount)"}}, expect_count=2)
    deals.update("company = 'acme'", {"Name": "x"}, expect_count=1)
    deals.run("update", records=[{"id": 2, "values": {"Company": {"$expr": "company.parent"}}}])
    assert [(each["Name"], each["Value"], each["Company"]["label"]) for each in deals.rows("id < 3")] == [
        ("x", "9", "Acme"),
        ("b", "16", "Acme"),
    ]
    for condition, code in [
        ("company.contry = 'DE'", "UNKNOWN_COLUMN"),
        ("compny.country = 'DE'", "UNKNOWN_COLUMN"),
        ("company.size = 'Huge'", "INVALID_OPTION"),
        ("name.country = 'DE'", "validation_error"),
        ("company.parent.parent.parent.name = 'x'", "validation_error"),
    ]:
        assert deals.refusal("select", condition=condition)["code"] == code


def test_nothing_comes_through_a_link_that_its_reader_or_the_tables_readers_may_not_see(jane, deals, companies):
    share(jane.call(), open_table(jane.call(), deals.id).space_id, OMAR, "write")
    make_private(companies)
    omar, copy = Sheet(Direct(jane.deployment, OMAR), deals.id), {"Name": {"$expr": "company.country"}}
    errors = [
        omar.refusal("select", condition=each) for each in ("company.country = 'DE'", "company.x", "company = 'x'")
    ]
    assert errors[0] == errors[1] == errors[2]
    found, absent = (omar.insert({"Company": label})["row_errors"][0] for label in ("Acme", "Acne"))
    assert str(found).replace("Acme", "Acne") == str(absent)
    assert deals.refusal("update", condition="true", values=copy)["code"] == "WIDER_AUDIENCE"
    omar.edit(
        {"op": "rename", "column": "Name", "to": "Deal"}, {"op": "options", "column": "Size", "rename": {"Big": "XL"}}
    )
    assert [row["Deal"] for row in deals.run("select", view="German")["rows"]] == ["c", "a"]
    share(jane.call(), open_table(jane.call(), companies.id).space_id, OMAR, "read")
    make_private(deals)
    assert deals.update("true", {"Deal": copy["Name"]})["changed_count"] == 5


def test_a_plan_lists_the_views_of_other_tables_that_it_would_break(jane, deals, companies):
    far = {"name": "Far", "condition": "deal.company.size = 'Big'"}
    tasks = Sheet.create(jane, [link_to(deals, "Deal")], views=[far], name="Tasks")
    changes = [
        {"op": "drop", "column": "Discount"},
        {"op": "drop", "column": "Country"},
        {"op": "options", "column": "Size", "remove": ["Big"]},
    ]
    assert [each.get("views_broken") for each in companies.run("edit", changes=changes)["plan"]] == [
        None,
        [{"table_session": deals.id, "table": "Deals", "view": "German"}],
        [{"table_session": tasks.id, "table": "Tasks", "view": "Far"}],
    ]
    assert companies.refusal("edit", changes=changes[2:], dry_run=False)["code"] == "ACKNOWLEDGEMENT_REQUIRED"
    write = companies.edit(*changes)
    assert deals.refusal("select", view="German")["message"].endswith("'Country' has been dropped.")
    deals.edit({"op": "drop", "column": "Value"})
    jane.undo(write)
    assert deals.run("select", view="German")["row_count"] == 2


def test_a_plan_lists_the_views_that_read_a_label_or_a_spelling(deals, companies):
    views = [
        {"name": "Acme", "condition": "company = 'Acme'"},
        {"name": "Big", "condition": "company.size LIKE 'B%'"},
        {"name": "Shown", "columns": ["company.size"]},
        {"name": "Own", "condition": "size LIKE 'B%'"},
        {"name": "First", "condition": "ORDER BY size LIMIT 1"},
    ]
    deals.edit(*({"op": "view", "view": view} for view in views))
    swap = {"op": "options", "column": "Size", "rename": {"Big": "Small", "Small": "Big"}}
    for change, listed in [({"op": "drop", "column": "Name"}, ["Acme"]), (swap, ["Big"])]:
        [planned] = companies.run("edit", changes=[change])["plan"]
        assert (planned["destructive"], [each["view"] for each in planned["views_broken"]]) == (True, listed)
    [planned] = deals.run("edit", changes=[swap])["plan"]
    assert (planned["destructive"], planned["views_affected"]) == (True, ["German", "Own", "First"])


def test_an_undo_leaves_a_column_that_another_tables_view_has_come_to_need(jane, deals, companies):
    added = companies.edit({"op": "add", "column": {"name": "Tier", "type": "text"}})
    renamed = companies.edit({"op": "rename", "column": "Discount", "to": "Off"})
    deals.edit({"op": "view", "view": {"name": "New", "condition": "company.tier IS NULL AND company.off > 0"}})
    assert jane.undo(added)["skipped"] == ["Tier stays as it is, because a view of another table needs it."]
    assert jane.preview(added).doubts == ["The view New of Deals would stop working."]
    assert not jane.undo(renamed)["skipped"]
    assert deals.run("select", view="New")["row_count"] == 2


def test_an_id_never_lands_in_a_link_to_another_table(deals, companies):
    deals.edit({"op": "add", "column": link_to(deals, "Before")})
    for text in ("coalesce(before, company)", "if(true, before, NULL)", "greatest(before, 1)"):
        refusal = deals.refusal("update", condition="true", values={"Company": {"$expr": text}})
        assert refusal["message"] == "'Company' links to another table than 'Before' does."
    sql = f"SELECT company FROM {deals.id} UNION ALL SELECT before FROM {deals.id}"
    assert "links to another table" in deals.refusal("insert", sql=sql)["message"]
    assert "JOIN" in deals.refusal("insert", sql=f"SELECT company.name FROM {deals.id}")["remedy"]
    assert deals.update("id = 5", {"Company": {"$expr": "if(before IS NULL, 1, company)"}})["changed_count"] == 1


def test_a_long_label_is_found_whole_or_as_shown_and_an_odd_one_as_written(deals, companies):
    long, odd = "x" * 200, "Odd\u00a0"
    first, second = companies.insert({"Name": long + "A"}, {"Name": odd})["inserted_ids"]
    answer = deals.insert(*({"Company": each} for each in (long + "A", long, odd, long + "B")))
    assert [each["record_id"] for each in deals.values("Company", "id > 5")] == [first, first, second]
    assert [each["row"] for each in answer["row_errors"]] == [3]


def test_expect_takes_a_label_only_if_it_means_one_row(deals):
    def expecting(record_id, company):
        return {"records": [{"id": record_id, "values": {"Value": 1}, "expect": {"Company": company}}]}

    assert deals.refusal("update", **expecting(3, "1"))["code"] == "AMBIGUOUS_LABEL"
    assert deals.refusal("update", **expecting(2, "Acme"))["code"] == "ROW_CHANGED"
    assert deals.refusal("update", **expecting(5, "Nobody"))["code"] == "ROW_CHANGED"
    assert deals.run("update", **expecting(1, "ACME"))["updated_count"] == 1


def test_new_records_link_to_each_other_unless_the_one_meant_is_bad(companies):
    parents = {"Kid": "mum", "Mum": "Acme", "Stray": "Lost", "Lost": "Bad", "Self": "Self"}
    answer = companies.insert(*({"Name": a, "Parent": b} for a, b in parents.items()), {"Name": "Bad", "Size": "?"})
    assert [each["row"] for each in answer["row_errors"]] == [2, 3, 5]
    landed = companies.rows("id > 6", "Name", "parent.name")
    assert [tuple(row.values()) for row in landed] == [("Kid", "Mum"), ("Mum", "Acme"), ("Self", "Self")]


def test_a_rename_follows_a_link_to_its_own_table_and_leaves_namesakes_elsewhere(deals, companies):
    companies.edit(
        {"op": "view", "view": {"name": "Owned", "condition": "parent.size = 'Big' AND parent.name != name"}}
    )
    deals.edit({"op": "view", "view": {"name": "Both", "condition": "company.name != name AND company.size = 'Big'"}})
    renames = [
        {"op": "rename", "column": "Name", "to": "Title"},
        {"op": "options", "column": "Size", "rename": {"Big": "L"}},
    ]
    deals.edit(*renames, {"op": "rename", "column": "Company", "to": "The firm"})
    assert deals.run("select", view="Both")["row_count"] == 1
    companies.edit(*renames, {"op": "move", "column": "Country", "position": 1})
    assert [row["Parent"]["label"] for row in companies.run("select", view="Owned")["rows"]] == ["Acme"]


def test_a_condition_narrows_a_view(deals):
    top = {"name": "Top", "condition": "ORDER BY twice DESC LIMIT 3", "columns": ["name", "value * 2 AS twice"]}
    sums = {"name": "Sums", "condition": "GROUP BY size ORDER BY n", "columns": ["size", "count() AS n"]}
    deals.edit({"op": "view", "view": top}, {"op": "view", "view": sums})

    def rows(view, condition=None, *columns):
        found = deals.run("select", view=view, condition=condition, columns=list(columns) or None)["rows"]
        return [tuple(row.values()) for row in found]

    assert rows("german", None, "name") == [("c",), ("a",)]
    assert rows("German", "WHERE company.discount > 0 OR value > 0 ORDER BY name", "name") == [("a",), ("c",)]
    assert rows("German", None, "sum(value)") == [("40",)]
    assert rows("Top") == [("e", "100"), ("d", "80"), ("c", "60")]
    assert rows("Top", "size = 'Big'", "id") == [(4,), (3,)]
    assert rows("Top", "twice < 90 ORDER BY name LIMIT 1 OFFSET 1") == [("d", "80")]
    assert rows("Sums", "value > 20") == [("Small", 1), ("Big", 2)]
    assert rows("Sums", "HAVING n > 1") == [("Big", 4)]
    assert "German, Top, Sums" in deals.refusal("select", view="Tpo")["remedy"]
    assert deals.refusal("select", view="Sums", columns=["name"])["field"] == "view"
