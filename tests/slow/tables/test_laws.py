"""The four laws of history, on random histories. `benchmarks.histories` runs thousands more."""

import pytest

from tablegate.tables.undo import rewinding
from tests.tables.histories import check


@pytest.mark.parametrize("seed", range(8))
def test_the_laws_hold(staffed, monkeypatch, seed):
    if seed % 4 == 0:
        monkeypatch.setattr(rewinding, "STEP_ROWS", 3)
    check(staffed(), seed, 14)
