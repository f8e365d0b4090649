"""An erasure reaches views, saved queries, proposals and descriptions, and changes no answer unannounced."""

import pytest

from tablegate.queries.naming import worded
from tablegate.queries.saved import Draft, remove, save
from tablegate.queries.sources import Readable
from tablegate.tables.spaces.saved_queries import find_saved
from tablegate.tables.upkeep import erasing
from tablegate.tables.verbs.executing import execute
from tablegate.tools.tables import ExecuteArguments
from tests.operations.conftest import local  # noqa: F401
from tests.operations.test_erase import stored_texts
from tests.support.tables import Direct, Sheet

COLUMNS = [{"name": "Name", "type": "text"}, {"name": "Town", "type": "text"}, {"name": "Email", "type": "email"}]
HER = {"Name": 'Ann "Red" O\'Hara', "Town": "Lisbon", "Email": "ann_oh@example.com"}
IS_HER = "name = 'ann \"red\" o''hara'"


@pytest.fixture
def people(local):  # noqa: F811
    sheet = Sheet.create(Direct(local.deployment), COLUMNS, [HER, {"Name": "Zygmunt"}, {"Name": "Bobby"}])
    sheet.erase = lambda *ids, **how: local.run("erase", sheet.id, *ids, *["--yes"] * (not how), **how)
    sheet.stored = lambda: stored_texts(local, sheet)
    return sheet


def view(name, condition, **more):
    return {"op": "view", "view": {"name": name, "condition": condition, **more}}


def test_every_version_of_a_saved_query_loses_the_value_and_says_so(people):
    call, space = people.runner.call(), people.table().space_id

    def saved(sql, *version, name="A query"):
        return save(call, Draft(space, name, sql), *version)

    def today(query):
        return worded(find_saved(call.state, query.id), Readable(call))

    rows = f"SELECT count() FROM {people.id} WHERE"
    mended, removed, by_town = saved(f"{rows} {IS_HER}"), saved(f"{rows} {IS_HER}"), saved(f"{rows} town = 'Lisbon'")
    saved(f"{rows} name = 'Bobby'", mended.id, 1)
    remove(call, removed.id)
    by_mail, elsewhere = saved(r"SELECT 'x' LIKE '%ann\_oh@example.com'"), saved("SELECT 'Lisbon' AS town")
    noted = saved(f"SELECT id AS zygmunt_id FROM {people.id} /* Zygmunt's */ ORDER BY zygmunt_id", name="For Zygmunt")
    preview = people.erase(1, 2, typed="n\n", fails=True)
    assert [each.path in preview for each in (mended, removed, by_mail, elsewhere)] == [True, True, True, False]
    people.erase(1, 2)
    assert not any(word in people.stored() for word in ("hara", "zygmunt", "oh@example"))
    assert [bool(today(each).fault) for each in (mended, by_town, by_mail, elsewhere, noted)] == [0, 1, 1, 0, 0]
    assert "has been erased" in today(by_town).fault.message and today(elsewhere).sql == "SELECT 'Lisbon' AS town"
    assert today(noted).sql == f"SELECT id AS erased_1 FROM {people.id} /* [erased]'s */ ORDER BY erased_1"


def test_views_lose_it_in_every_table_and_no_undo_or_restore_brings_it_back(people):
    link = {"name": "Who", "type": "relation", "table_session": people.id}
    deals = Sheet.create(people.runner, [{"name": "Place", "type": "text"}, link], [{"Place": "Lisbon", "Who": 3}])
    deals.edit(view("Hers", f"who.{IS_HER}"), view("Nearby", "who.town = 'Lisbon'"), view("Here", "place = 'Lisbon'"))
    first = people.edit(view("Zygmunt now", "id > 0"), view("Zygmunt then", "id > 2"), view("Plain", IS_HER))
    people.edit({"op": "describe", "column": "Town", "description": "Such as Lisbon"})
    mended = people.edit(view("Plain", "name = 'Bobby'"))
    table = {"name": "Later", "columns": COLUMNS, "views": [{"name": "One", "condition": "name = 'Zygmunt'"}]}
    people.runner.run("db.propose", packages=[{"name": "Plan", "tables": [table]}])
    assert "A value in a name" not in people.erase(1, 2)

    def counts(sheet):
        return [sheet.run("select", view=each.name)["row_count"] for each in sheet.table().structure.views]

    assert counts(people) == [1, 1, 1] and deals.run("select", view="Here")["row_count"] == 1
    assert all("has been erased" in deals.refusal("select", view=name)["message"] for name in ("Hers", "Nearby"))
    people.runner.undo(mended)
    people.edit({"op": "rename", "column": "Name", "to": "Called"})
    assert "has been erased" in people.refusal("select", view="Plain")["message"]
    assert people.table().structure.views[-1].condition == "\"Called\" = '[erased]'"
    assert not any(word in people.stored() for word in ("hara", "zygmunt", "such as lisbon"))
    people.runner.restore(first)
    assert people.table().structure.views == [] and people.values("Name") == ["Bobby"]


def test_an_erasure_that_stops_after_the_views_is_finished_by_the_next(people, monkeypatch):
    made = people.edit(view("Zygmunt's", "name = 'Zygmunt'"))
    with monkeypatch.context() as failing:
        failing.setattr(erasing.Turn, "hold", lambda _: 1 / 0)
        people.erase(2, typed="y\n", fails=True)
    assert people.table().structure.views[0].name.startswith("[erased ") and "Zygmunt" in people.values("Name")
    people.erase(2)
    people.runner.undo(made)
    assert "zygmunt" not in people.stored() and people.table().structure.views == []


def test_a_value_that_is_also_a_name_in_the_design_stays_and_is_reported(people):
    people.insert({"Name": "Town"})
    people.edit(view("Sorted", "ORDER BY town", columns=["Town", "upper(town) AS town_name"]))
    assert "of SQL, on: /activity/" in people.erase(4)
    assert people.run("select", view="Sorted")["row_count"] == 3


def test_only_a_text_that_is_the_value_is_rewritten_and_a_longer_one_is_reported(people):
    erased = [{"Name": "Иван", "Town": "month"}, {"Name": "Ann Lee", "Town": "LISBON"}, {"Name": "İlker Yılmaz"}]
    ids = people.insert(*erased, {"Name": "Ivo"}, {"Name": "Count"})["inserted_ids"]
    people.insert({"Name": "Иванова"}, {"Name": "Mary Ann Lee"})
    kept = ["name = 'Иванова'", "name = 'Mary Ann Lee'", "town = 'Lisbon'", "dateDiff('month', created_at, now()) > 0"]
    gone = ["name = 'İLKER YILMAZ'", "name LIKE '%Ann Lee%'", "name = 'Ivo'"]
    people.edit(*(view(f"View {number}", each) for number, each in enumerate(kept + gone)))
    call, sql = people.runner.call(), "WITH иван AS (SELECT count() AS count) SELECT max(count) ann_lee FROM иван"
    saved = save(call, Draft(people.table().space_id, "Elsewhere", sql))
    space = people.runner.run("db.create_database", name="Ann Lee's things")["space_id"]
    printed = people.erase(*ids)
    conditions = [each.condition for each in people.table().structure.views]
    assert conditions == [*kept, "name = '[erased]'", "name LIKE '[erased]'", "name = '[erased]'"]
    assert f"/spaces/{space}, /tables/{people.id}." in printed
    sql = sql.replace("иван", "erased_1").replace("ann_lee", "erased_2")
    assert find_saved(call.state, saved.id).typed_sql == sql


def test_views_that_were_named_for_erased_records_stay_apart(people):
    names = [f"Person {number}" for number in range(90)]
    ids = people.insert(*({"Name": name} for name in names))["inserted_ids"]
    for start in range(0, 90, 30):
        people.edit(*(view(name, "id > 0") for name in names[start : start + 30]))
    people.erase(*ids)
    people.runner.undo(people.edit(view("Another", "id > 0")))
    assert len({each.name for each in people.table().structure.views}) == 90 and "person 1" not in people.stored()


def test_a_longer_word_or_a_day_is_reported_and_not_rewritten(people):
    erased = people.insert({"Name": "Иван Петров", "Town": "2025-03-01"}, {"Name": "Ann Jos"}, {"Name": "山田太郎"})
    day = view("Early", "created_at < '2025-03-01'", columns=['name "Ann Jos"'])
    kept = [
        view("Иван Петрова", "id > 0"),
        {"op": "describe", "description": "Ask Ann José, 山田太郎さん or датьAnn Jos"},
    ]
    people.edit(day, *kept)
    inserting = {"alias": "db.insert", "args": {"table_session": people.id, "records": [{"Name": "x"}]}}
    told = execute(people.runner.call(), ExecuteArguments(**inserting, description="Звонок Иван Петрову"))
    printed = people.erase(*erased["inserted_ids"])
    structure = people.table().structure
    assert structure.description == "Ask Ann José, [erased]さん or дать[erased]"
    assert [each.as_written() for each in structure.views] == [
        {"name": "Early", "condition": "created_at < '2025-03-01'", "columns": ["name erased_1"]},
        {"name": "Иван Петрова", "condition": "id > 0"},
    ]
    assert f"/tables/{people.id}" in printed and f"/activity/{told['activity_id']}" in printed


def test_a_record_that_once_held_the_value_is_reported_with_the_views_that_keep_it(people):
    people.update("id = 2", {"Email": HER["Email"]})
    people.update("id = 2", {"Email": "z@example.com"})
    people.edit(view("Hers", f"email = '{HER['Email']}'"))
    printed = people.erase(1)
    assert f"such as: {people.id} 2" in printed and f"/tables/{people.id}" in printed
