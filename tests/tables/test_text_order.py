"""Sorting a table's text and comparing it are one order, in every script."""

import random

import pytest

from tests.support.tables import Sheet

SCRIPTS = [
    "aAeEéÉe\u0301ßsæøþŋẵẩİı",
    "еЕёЁиіїІйєґгћя",
    "αάΑΆσςΣΐω",
    "かがカガｶっつァあー",
    "剭剩乡幨한글",
    "ءؤاپکكیيכךم",
    "กเแ่ๆनऩि",
    " -_1²€£“—😀\u200b\t",
]


@pytest.fixture
def words(site):
    chooser = random.Random(20)
    made = ["".join(chooser.choices(each, k=chooser.randint(1, 3))) for each in SCRIPTS for _ in range(24)]
    made += ["".join(chooser.choices("".join(SCRIPTS), k=3)) for _ in range(24)]
    made += ["я" * 127 + "".join(chooser.choices("aЯяёか", k=3)) for _ in range(12)]
    return Sheet.create(site.assistant(), [{"name": "Name", "type": "text"}], [{"Name": each} for each in made])


def rows_of(sheet, sql):
    return sheet.runner.call("run_query", sql=sql.replace("words", sheet.id), limit=500)["rows"]


def test_a_text_has_as_many_below_it_as_are_sorted_before_it(words):
    names = words.values("Name", "ORDER BY name LIMIT 500")
    sql = "SELECT a.id, countIf(b.name < a.name), countIf(b.name <= a.name) FROM words a, words b GROUP BY a.id"
    counted = {identity: counts for identity, *counts in rows_of(words, sql)}
    for identity, name in zip(words.values("id", "ORDER BY name LIMIT 500"), names, strict=True):
        assert counted[identity] == [names.index(name), names.index(name) + names.count(name)]


def test_the_least_of_some_texts_is_the_first_of_them(words):
    rows = rows_of(words, "SELECT intDiv(id, 4), name FROM words ORDER BY name DESC")
    first, last = dict(rows), dict(reversed(rows))
    extremes = "min(name), argMin(name, name), argMax(name, (name, id)), greatest(min(name), max(name))"
    for group, *found in rows_of(words, f"SELECT intDiv(id, 4) AS four, {extremes} FROM words GROUP BY four"):
        assert found == [first[group], first[group], last[group], last[group]]
    among = "SELECT name FROM words WHERE id BETWEEN 25 AND 48"
    top = rows_of(words, f"SELECT DISTINCT name FROM ({among}) WHERE name >= ALL ({among})")
    assert top == rows_of(words, f"{among} ORDER BY name DESC LIMIT 1")


def test_paging_by_the_last_row_neither_skips_nor_repeats(words):
    whole, paged = rows_of(words, "SELECT name, id FROM words ORDER BY name, id"), [["", 0]]
    page = "SELECT name, id FROM words WHERE (name, id) > ('{}', {}) ORDER BY (name, id) LIMIT 40"
    while len(paged) <= len(whole) and (rows := rows_of(words, page.format(*paged[-1]))):
        paged += rows
    assert paged[1:] == whole


def test_a_row_that_fills_a_gap_keeps_the_text_that_it_is_sorted_under(site):
    rows = [{"Name": name} for name in ("Bob", "adam", "Bob", "adam")]
    sheet = Sheet.create(site.assistant(), [{"name": "Name", "type": "text"}], rows)
    filled = rows_of(sheet, "SELECT name, id FROM words ORDER BY name, id WITH FILL")
    assert filled == [["adam", 2], ["adam", 3], ["adam", 4], ["Bob", 1], ["Bob", 2], ["Bob", 3]]
