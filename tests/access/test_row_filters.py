"""A dataset's row filter: who gets which rows, and that the other rows change no answer."""

import json
from itertools import product

import pytest

from tablegate.access.members import Member, add_member, change_member
from tablegate.config import Dataset
from tablegate_local.checks.datasets import row_filter as check_filter
from tablegate_local.clickhouse_users import column_list
from tests.support.site import ADMIN, JANE, OMAR

FILTER = "owner = {member} OR has({groups}, region)"
COLUMNS = {"id": "Int64", "code": "LowCardinality(String)", "amount": "Decimal(10, 2)", "day": "Date32"}
QUOTED = "o'neil@example.com"
ROWS = f"(1, '1', 1, '2024-01-01', '{JANE}', 'DE'), (2, '2', 2, '2024-01-02', 'o\\'neil@example.com', 'FR')"
HIDDEN = ", (7, 'secret', 99999999, '1900-01-01', 'x', 'JP'), (-9e18, '', 0, '2299-01-01', 'x', 'JP')"
# Each takes the filter in its own way.
SOURCES = {
    "plain": "TABLE @ AS tablegate.BASE ENGINE = MergeTree ORDER BY () AS SELECT * FROM tablegate.BASE",
    "keyed": "TABLE @ ENGINE = MergeTree PARTITION BY code ORDER BY (day, id, amount) AS SELECT * FROM tablegate.BASE",
    "viewed": "VIEW @ AS SELECT * FROM tablegate.BASE",
    "grouped": "VIEW @ AS SELECT * FROM tablegate.BASE GROUP BY ALL",
}


def declared(name, source, row_filter=FILTER, sql="full"):
    columns = ", ".join(f'{column} = "{kind}"' for column, kind in COLUMNS.items())
    keys = f'source = "{source}"\nsql = "{sql}"\njoinable = true\nrow_filter = {json.dumps(row_filter)}'
    return f"[datasets.{name}]\n{keys}\ncolumns = {{ {columns} }}\n"


@pytest.fixture(scope="module")
def sources(engine):
    columns = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
    for side, rows in (("all", ROWS + HIDDEN), ("own", ROWS)):
        base = f"rows_{side}"
        engine.write(f"CREATE OR REPLACE TABLE tablegate.{base} ({columns}, owner String, region String) ORDER BY id")
        engine.write(f"INSERT INTO tablegate.{base} VALUES {rows}")
        for name, statement in SOURCES.items():
            made = statement.replace(" AS tablegate.BASE", "").replace("@", f"tablegate.{name}_{side}")
            engine.write(f"CREATE OR REPLACE {made.replace('BASE', base)}")


def rows_of(answer):
    return answer.json().get("rows") or answer.json().get("error", {}).get("code")


@pytest.mark.parametrize("source", SOURCES)
def test_everyone_but_admins_gets_only_their_rows_in_every_tool(make_site, sources, source):
    site = make_site(declared("wide", f"{source}_all") + declared("narrow", f"{source}_all", sql="narrow"))
    state = site.deployment.state
    add_member(state, QUOTED)
    change_member(state, OMAR, groups=["FR", "de", "x') OR true OR ('", "back\\slash"])
    add_member(state, "nobody@example.com", groups=["dee"])
    for email, count in {JANE: 1, QUOTED: 1, OMAR: 2, "nobody@example.com": 0, ADMIN: 4}.items():
        token = site.token(email)
        for tool, sql in [
            ("narrow_query", "SELECT count() FROM narrow"),
            ("wide_query", "SELECT (SELECT count() FROM wide)"),
            ("run_query", "SELECT count(wide.id) FROM narrow FULL JOIN wide USING (id)"),
        ]:
            assert rows_of(site.post(tool, token, sql=sql)) == [[count]], (email, tool)
    jane = site.assistant()
    assert [each["name"] for each in jane.call("wide_query", sql="SELECT * FROM wide")["columns"]] == list(COLUMNS)
    assert "Unknown column" in jane.refusal("run_query", sql="SELECT owner FROM wide")["message"]
    (described, _) = jane.call("describe_sources")["sources"]
    assert "only some rows" in described["description"] and "region" not in str(described)


@pytest.mark.parametrize("source", SOURCES)
def test_no_expression_fails_on_a_row_that_the_filter_hides(make_site, sources, source):
    site = make_site(declared("with_them", f"{source}_all") + declared("without", f"{source}_own"))
    change_member(site.deployment.state, JANE, groups=["FR"])
    token = site.token()
    tests = ["toInt32(code) = 1", "CAST(code AS Int8) IN (1, 2)", "intDiv(1, id - 7) = 0", "toDecimal32(amount, 5) > 0"]
    tests += [
        "toDateTime(day) > '2020-01-01'",
        "accurateCast(id, 'UInt8') > 0",
        "toDecimal32(id, 1) < 5",
        "id = 7 AND toInt8(code)",
        "space(startsWith(code, 'sec') * 100000000) = ''",
    ]
    shapes = [
        "SELECT count(), min(id) FROM @ WHERE ?",
        "SELECT id FROM @ ORDER BY ?, id LIMIT 1",
        "SELECT count() FROM (SELECT 1 AS n) a JOIN @ b ON n = id AND ?",
        "SELECT count() FROM (SELECT id, ? AS x FROM @ UNION ALL SELECT 0, 0) WHERE x",
    ]
    for shape, test in product(shapes, tests):
        sql = shape.replace("?", test)
        one, other = (site.post("run_query", token, sql=sql.replace("@", name)) for name in ("with_them", "without"))
        assert (one.status_code, one.json()) == (200, other.json()), sql


@pytest.mark.parametrize("read", ["changed FINAL", "latest"])
def test_a_row_that_has_changed_hands_is_not_its_old_owners_under_final(make_site, engine, sources, read):
    engine.write(
        "CREATE OR REPLACE TABLE tablegate.changed AS tablegate.rows_own ENGINE = ReplacingMergeTree ORDER BY id"
    )
    engine.write("CREATE OR REPLACE VIEW tablegate.latest AS SELECT * FROM tablegate.changed FINAL")
    engine.write("SYSTEM STOP MERGES tablegate.changed")
    for owner in (JANE, OMAR):
        engine.write(f"INSERT INTO tablegate.changed (id, owner) VALUES (1, '{owner}')")
    site = make_site(declared("changed", "changed") + declared("latest", "latest"))
    counts = [
        rows_of(site.post("run_query", site.token(each), sql=f"SELECT count() FROM {read}")) for each in (JANE, OMAR)
    ]
    assert counts == [[[0]], [[1]]]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "one condition"),
        ("owner = ", "Expected"),
        ("owner = {memebr}", "unknown placeholder"),
        ("owner != '{member}'", "inside the text"),
        ("id", "not true or false"),
        ("true) OR (true", "Expected"),
        ("owner = {member} LIMIT 1", "one condition"),
        ("count() > 0", "one row at a time"),
        ("id IN (SELECT id FROM rows_own)", "only its own source"),
        ("ownr = {member}", "Did you mean 'owner'"),
        ("owner", "ClickHouse"),
        ("toInt8(owner) = 1", "ClickHouse"),
    ],
)
def test_a_faulty_filter_makes_the_dataset_unavailable_and_doctor_says_why(make_site, engine, sources, text, says):
    site = make_site(declared("deals", "rows_all", text))
    for tool in ("deals_query", "run_query"):
        error = site.post(tool, site.token(), sql="SELECT id FROM deals").json()["error"]
        assert (error["code"], error["message"]) == ("unavailable", "The dataset deals has a faulty row filter.")
    assert rows_of(site.post("run_query", site.token(ADMIN), sql="SELECT count() FROM deals")) == [[4]]
    [fault] = check_filter(lambda: engine, "deals", site.deployment.config.datasets["deals"], [])
    assert says in fault.problem


@pytest.mark.parametrize(
    ("text", "ids"),
    [("arrayExists(g -> startsWith(region, g), {groups})", [[2]]), ("if(id = 1, 1, 0)", [[1]]), ("is_open", [[1]])],
)
def test_a_filter_may_give_the_engines_ones_and_zeros(make_site, engine, sources, text, ids):
    engine.write("CREATE OR REPLACE VIEW tablegate.flagged AS SELECT *, id = 1 AS is_open FROM tablegate.rows_all")
    site = make_site(declared("deals", "flagged", text))
    change_member(site.deployment.state, JANE, groups=["F"])
    assert rows_of(site.post("run_query", site.token(), sql="SELECT id FROM deals")) == ids


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("owner = {member}", [[1]]),
        ("owner NOT IN ({member})", [[2]]),
        ("owner IN ('x', {member})", [[1]]),
        ("NOT has([owner], {member})", [[2]]),
        ("splitByChar('@', owner)[2] = splitByChar('@', {member})[2]", [[1], [2]]),
    ],
)
def test_an_email_matches_in_any_letter_case(make_site, engine, text, ids):
    rows = "SELECT 1 AS id, 'Jane@Example.com' AS owner, '' AS region UNION ALL SELECT 2, 'OMAR@example.COM', ''"
    engine.write(f"CREATE OR REPLACE VIEW tablegate.cased AS {rows}")
    site = make_site(declared("deals", "cased", text))
    assert rows_of(site.post("run_query", site.token(), sql="SELECT id FROM deals ORDER BY id")) == ids


def test_two_members_whose_emails_fold_alike_see_only_their_own(make_site, engine):
    rows = "SELECT 1 AS id, 'GROSS@x.de' AS owner UNION ALL SELECT 2, 'Groß@x.de'"
    engine.write(f"CREATE OR REPLACE VIEW tablegate.twins AS {rows}")
    site = make_site(declared("deals", "twins", "owner = {member}"))
    for record, email in enumerate(("gross@x.de", "groß@x.de"), 1):
        add_member(site.deployment.state, email)
        assert rows_of(site.post("run_query", site.token(email), sql="SELECT id FROM deals")) == [[record]]


def test_doctor_tries_a_filter_with_everyones_groups(engine, sources):
    dataset = Dataset(source="rows_all", row_filter="toInt8(if(has({groups}, 'a'), owner, '1')) = 1", columns=COLUMNS)
    members = [Member(JANE, "member", groups=["a"]), Member(OMAR, "member", groups=["b"])]
    assert [len(list(check_filter(lambda: engine, "d", dataset, each))) for each in (members, members[1:])] == [1, 0]


def test_a_sound_filter_passes_doctor_and_its_columns_are_granted(engine, sources):
    dataset = Dataset(
        source="rows_all", row_filter=f"({FILTER}) AND arrayExists(x -> x > 0, [id])", columns={"id": "Int64"}
    )
    assert list(check_filter(lambda: engine, "deals", dataset, [])) == []
    assert column_list(dataset) == '"id", "owner", "region"'
