"""Saved queries through random renames, drawn from the very names that they use."""

import random
from contextlib import suppress

import pytest

from tablegate.access.members import add_member
from tests.queries.selling import Selling, rename
from tests.queries.test_renames import QUERIES
from tests.support.site import JANE, Refused
from tests.support.tables import Direct

NAMES = ["Name", "Value", "Total", "Size", "Country", "Month", "Deals", "Companies", "C", "D", "Big", "Stage", "Sum"]
NAMES += ["From", "Day", "Close date", "Größe", "2025", 'A "b".c', "Sales", "Tags"]


@pytest.mark.parametrize("seed", range(4))
def test_a_query_never_gives_other_rows_and_seldom_needs_mending(make_deployment, seed):
    deployment, chance = make_deployment(), random.Random(seed)
    add_member(deployment.state, JANE)
    selling = Selling(Direct(deployment))
    saved, faults = [(selling.save(sql), selling.rows(sql)) for sql in QUERIES], []
    for _ in range(25):
        sheet, name = chance.choice([selling.deals, selling.companies]), chance.choice(NAMES)
        renames = [rename(each.name, name) for each in sheet.table().structure.columns]
        others = [{"op": "rename_table", "to": name}, {"op": "add", "column": {"name": name, "type": "number"}}]
        with suppress(Refused):
            sheet.edit(chance.choice(renames + others))
        for query, rows in saved:
            sql, fault = selling.worded(query)
            faults += [(query.typed_sql, sql)] * bool(fault)
            assert fault or [row[: len(rows[0])] for row in selling.rows(sql)] == rows, sql
    assert faults == []
