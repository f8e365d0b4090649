"""What a restored state loses when it is compared with a later one."""

import random
import sqlite3
from contextlib import closing, suppress
from dataclasses import replace

import pytest

from tablegate.access import grants
from tablegate.access.caller import OPERATOR, SCOPES, TIERS
from tablegate.access.credentials import DAY, issue, revoke, verify, vouching_put
from tablegate.access.members import add_member, change_member, current_members, find_member
from tablegate.config_loading import load_config, parse_config
from tablegate.errors import Refusal
from tablegate.queries.saved import Draft, save
from tablegate.stores.state import Key
from tablegate.tables.model.gate import whole_directory
from tablegate.tables.model.keys import TABLES
from tablegate.tables.spaces.archiving import set_space_archived, set_table_archived
from tablegate.tables.spaces.ownership import hand_over, move_table, remove_member
from tablegate.tables.spaces.sharing import share
from tablegate.tables.upkeep.later_texts import take_redactions
from tablegate.tables.upkeep.restoring import narrow_access
from tablegate.tools.call import Call
from tablegate_local.loading.narrowing import narrow_config
from tablegate_local.sqlite_state import SqliteState
from tests.support.site import ADMIN, JANE, OMAR, Refused, call_as
from tests.support.tables import Direct, Sheet

ZOE = "zoe@example.com"


def backed_up(deployment, path):
    with closing(sqlite3.connect(deployment.state.path)) as source, closing(sqlite3.connect(path)) as copy:
        source.backup(copy)
    return replace(deployment, state=SqliteState(path), access_keys={})


def narrowed(backup, today):
    return list(narrow_access(backup.state, today.state, today.config))


def tiers(deployment, is_restored=False):
    """Of each member on each table, and whether it comes of owning the table or its space."""
    found = {}
    for member in current_members(deployment.state):
        call = call_as(deployment, member.email)
        call.caller = replace(call.caller, role=member.role, groups=member.groups)
        for table in whole_directory(call).tables:
            # A space's owner stands in for a table's owner who can't read it, and could bring that about at any time.
            is_standing_in = member.email == table.owner != deployment.state.get(Key(TABLES, table.id)).data["owner"]
            tier = -1 if is_standing_in and is_restored else TIERS.index(table.tier)
            found[member.email, table.id] = tier, member.email in (table.owner, table.home.owner)
    return found


def change_at_random(deployment, chance, may_archive):
    state, operator = deployment.state, Call(deployment, OPERATOR, "test")
    spaces, tables = whole_directory(operator)
    who, other = (chance.choice(current_members(state)).email for _ in range(2))
    space, table = chance.choice(spaces), chance.choice(tables)
    grantee, tier = chance.choice([who, "everyone", "group:a", "group:b"]), chance.choice(["none", *TIERS[:3]])
    changes = [
        *[lambda: share(operator, space.space_id, grantee, tier)] * 4,
        *[lambda: move_table(operator, table.id, space.space_id)] * 2,
        lambda: change_member(state, who, groups=chance.sample(["a", "B"], chance.randint(0, 2))),
        lambda: change_member(state, who, role=chance.choice(["admin", "member"])),
        lambda: hand_over(operator, space.space_id, who),
        lambda: remove_member(operator, who, other),
        lambda: add_member(state, chance.choice([ZOE, JANE, OMAR]), groups=["a"]),
        lambda: Direct(deployment, who).run("db.create_database", name="New", private=chance.random() < 0.5),
    ]
    changes += [lambda: set_table_archived(operator, table.id, True)] * may_archive
    changes += [lambda: set_space_archived(call_as(deployment, space.owner), space.space_id, True)] * may_archive
    with suppress(Refusal, Refused):
        chance.choice(changes)()


@pytest.mark.parametrize("seed", range(6))
def test_nobody_has_more_than_today_nor_more_than_then_unless_it_is_now_theirs(local, tmp_path, seed):
    today, chance = local.deployment, random.Random(seed)
    for owner in (JANE, OMAR, JANE):
        Sheet.create(Direct(today, owner))
    for step in range(5):
        backup = backed_up(today, tmp_path / f"{step}.sqlite")
        then, were_members = tiers(backup), [each.email for each in current_members(backup.state)]
        assert narrowed(backup, today) == [] and tiers(backup) == then
        for _ in range(5):
            change_at_random(today, chance, step > 2)
        narrowed(backup, today)
        now = tiers(today)
        for key, (tier, is_theirs) in tiers(backup, is_restored=True).items():
            assert tier <= now.get(key, [-1])[0] and (is_theirs or key[0] not in were_members or tier <= then[key][0])
        assert narrowed(backup, today) == []


def test_what_both_states_allow_is_kept(local, tmp_path):
    today, operator = local.deployment, Call(local.deployment, OPERATOR, "test")
    open_to_all, moved = (Sheet.create(Direct(today)).table() for _ in range(2))
    backup = backed_up(today, tmp_path / "then.sqlite")
    share(operator, open_to_all.space_id, OMAR, "write")
    share(operator, open_to_all.space_id, "everyone", "none")
    add_member(today.state, ZOE, "admin")
    private = Direct(today, ZOE).run("db.create_database", name="Hers", private=True)["space_id"]
    move_table(operator, moved.id, private)
    narrowed(backup, today)
    assert {key: TIERS[tier] for key, (tier, _) in tiers(backup).items() if key[0] != ADMIN} == {
        (JANE, open_to_all.id): "full",
        (OMAR, open_to_all.id): "read",
        (ZOE, moved.id): "full",
    }


def test_only_credentials_that_still_work_today_work_afterwards(local, tmp_path):
    state = local.deployment.state
    jane, omar, admin = (find_member(state, email) for email in (JANE, OMAR, ADMIN))
    kept, revoked, rejoined, paused = (issue(state, each, "token", SCOPES, DAY) for each in (jane, jane, omar, admin))
    consents = [grants.Grant(JANE, jane.membership, name, name, "", ["read"], "") for name in ("kept", "ended")]
    for consent in consents:
        grants.issue_code(state, grants.Code(consent, "", "", False), consent.id)
    still, ended = (grants.redeem_code(state, consent.id, consent).access for consent in consents)
    backup = backed_up(local.deployment, tmp_path / "then.sqlite")
    revoke(state, [verify(state, revoked, ["token"]).credential])
    grants.end_grant(state, consents[1])
    remove_member(Call(local.deployment, OPERATOR, "test"), OMAR)
    add_member(state, OMAR)
    state.commit(vouching_put(admin, 0))
    narrowed(backup, local.deployment)
    secrets = (kept, revoked, rejoined, paused, still, ended)
    assert [each for each in secrets if verify(backup.state, each, ["token", "access"])] == [kept, still]
    assert grants.list_grants(backup.state, JANE) == grants.list_grants(state, JANE)


def test_a_quota_is_the_lower_of_the_two(local, tmp_path):
    state, usual = local.deployment.state, local.deployment.config.daily_write_mib
    for email, mib in ((JANE, 5), (ADMIN, usual * 2)):
        change_member(state, email, limit=("written_mib", mib))
    backup = backed_up(local.deployment, tmp_path / "then.sqlite")
    for email, mib in ((JANE, None), (ADMIN, None), (OMAR, usual * 2)):
        change_member(state, email, limit=("written_mib", mib))
    narrowed(backup, local.deployment)
    assert [find_member(backup.state, each).limits for each in (JANE, ADMIN, OMAR)] == [{"written_mib": 5}, {}, {}]


def test_texts_lose_what_a_later_erasure_took_and_gain_no_later_change(local, tmp_path):
    def view(name, value):
        return {"op": "view", "view": {"name": name, "condition": f"name = '{value}'"}}

    sheet = Sheet.create(jane := Direct(local.deployment), [{"name": "Name", "type": "text"}])
    describing = {"op": "describe", "description": "Ask Zygmunt"}
    sheet.edit(view("Mended", "Zygmunt"), view("For Zygmunt", "Bob"), view("Changed", "Bob"), describing)
    query = Draft(sheet.table().space_id, "His", f"SELECT id FROM {sheet.id} WHERE name = 'Zygmunt'")
    saved = save(jane.call(), query)
    table = {"name": "T", "columns": [{"name": "Name", "type": "text"}], "views": [view("V", "Zygmunt")["view"]]}
    jane.run("db.propose", packages=[{"name": "Plan", "tables": [table]}])
    backup = backed_up(local.deployment, tmp_path / "then.sqlite")
    sheet.edit(view("Mended", "Cy"), view("Changed", "Zygmunt"))
    save(jane.call(), replace(query, sql="SELECT 1"), saved.id, 1)
    local.run("erase", sheet.id, *sheet.insert({"Name": "Zygmunt"})["inserted_ids"], "--yes")
    assert [bool(take_redactions(backup.state, local.deployment.state)) for _ in range(2)] == [True, False]
    with closing(sqlite3.connect(backup.state.path)) as stored:
        assert "zygmunt" not in str(stored.execute("SELECT * FROM items").fetchall()).lower()
    views = Sheet(Direct(backup), sheet.id).table().structure.views
    assert [each.condition for each in views] == ["name = '[erased]'", "name = 'Bob'", "name = 'Bob'"]


THEN = """
allowed_origins = ["https://a.example"]

# Who we sell to.
[datasets.people]
source = "people"
sql = "full"
row_filter = "team = 'a' -- theirs"
notes = { pay = "Yearly" }
columns = { name = "String", pay = "UInt32", team = "String" }

[datasets.gone]
source = "gone"
columns = { id = "UInt8" }

[databases.shop.containers.orders]
table_name = "orders"
partition_key_path = "/id"
readers = ["group:a", "group:b"]
"""
NOW = """
[datasets.people]
source = "people"
readers = ["group:HR"]
daily_rows = 5
row_filter = "name != 'x' OR team = 'b'"
cut = { name = 3 }
columns = { name = "String", team = "String", born = "Date" }

[datasets.new]
source = "new"
columns = { id = "UInt8" }

[databases.shop.containers.orders]
table_name = "orders"
partition_key_path = "/id"
readers = ["group:b", "group:c"]
"""


def test_a_configuration_keeps_only_what_both_allow(tmp_path):
    (path := tmp_path / "tablegate.toml").write_text(THEN)
    assert narrow_config(path, parse_config(THEN)) == [] and path.read_text() == THEN
    told = narrow_config(path, parse_config(NOW))
    config = load_config(path)
    [people] = config.datasets.values()
    assert (people.readers, people.daily_rows, people.cut) == (["group:hr"], 5, {"name": 3})
    assert (list(people.columns), people.sql, people.is_joinable) == (["name", "team"], "narrow", False)
    assert people.row_filter == "(team = 'a' -- theirs\n) AND (name != 'x' OR team = 'b'\n)"
    assert config.databases["shop"].containers["orders"].readers == ["group:b"] and not config.allowed_origins
    assert "# Who we sell to." in path.read_text() and "datasets.people.columns.pay" in [each.whom for each in told]


def test_so_does_one_with_dotted_keys_or_a_column_that_could_not_be_cut(tmp_path):
    then = '[datasets]\np.source = "p"\np.columns.a = "String"\nq.source = "q"\np.columns.b = "FixedString(2)"\n'
    (path := tmp_path / "tablegate.toml").write_text(then + 'q.columns.a = "String"\n')
    now = '[datasets.p]\nsource = "p"\nreaders = []\ncut = {a = 2, b = 1}\ncolumns = {a = "String", b = "String"}'
    narrow_config(path, parse_config(now))
    [left] = load_config(path).datasets.values()
    assert (left.readers, left.cut, left.columns) == ([], {"a": 2}, {"a": "String"})


def test_what_reads_another_source_now_is_withdrawn(tmp_path):
    (path := tmp_path / "tablegate.toml").write_text(THEN)
    narrow_config(path, parse_config(THEN.replace('"people"', '"fewer"').replace('"orders"', '"others"')))
    assert (list(load_config(path).datasets), load_config(path).databases["shop"].containers) == (["gone"], {})
    assert narrow_config(path, parse_config(THEN.replace('"gone"', '"tablegate.gone"'))) == []
