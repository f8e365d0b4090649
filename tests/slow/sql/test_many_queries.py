"""Full SQL, on model-written and random queries by the hundred."""

import re
from collections import Counter

import pytest

from benchmarks.agreement import PRINTING, outcome
from tests.sql import shop
from tests.sql.twins import RandomFullSql, Twins


@pytest.mark.parametrize("path", sorted(shop.FOLDER.glob("written_*.sql")), ids=lambda path: path.stem)
def test_what_models_write_gets_the_bare_engines_rows_or_a_correction(engine, shop_sources, path):
    with engine.operator(**PRINTING) as bare:
        bare.command(f"USE {shop.DATABASE}")
        outcomes = [outcome(sql, engine, bare, shop_sources) for sql in shop.queries(path)]
        bare.command("USE default")
    wrong = [each for each in outcomes if each[0].isupper() and not re.search("table function|SETTINGS", each[1])]
    assert not wrong
    assert Counter(kind for kind, _ in outcomes)["same rows"] > 0.85 * len(outcomes)


def test_nothing_hidden_changes_an_answer_or_an_error(table, shop_sources):
    twins, maker, outcomes = Twins(table, shop_sources), RandomFullSql(1), Counter()
    # Whether its visible row fails depends on the order of the join, which hidden rows must not sway.
    swayed = (
        "SELECT count() FROM leads d WHERE EXISTS (SELECT 1 FROM leads WHERE id = d.id + 1 AND 1 % toInt32(score) < 9)"
    )
    for sql in [swayed] * 3 + [maker.query() for _ in range(500)]:
        one, other = twins.answers(sql)
        assert one == other, sql
        outcomes[one[0]] += 1
    assert min(outcomes[kind] for kind in ("rows", "validation_error", "query_failed")) > 50
