"""A typing mistake in the configuration is refused by name, and never widens access."""

import pytest

from tablegate.config_loading import parse_config
from tablegate.errors import Refusal

DATASET = '[datasets.a]\nsource = "t"\ncolumns = {x = "String", n = "UInt8"}\n'


@pytest.mark.parametrize(
    "text, named",
    [
        (DATASET + 'reader = ["jane@example.com"]', "unknown key datasets.a.reader"),
        ('[databases.d]\nreader = ["jane@example.com"]', "unknown key databases.d.reader"),
        ("[dataset.a]", "unknown key dataset"),
        (DATASET + 'readers = "jane@example.com"', "datasets.a.readers"),
        (DATASET + 'readers = ["jane"]', "'jane' is not an email"),
        (DATASET + 'daily_rows = "5000"', "daily_rows"),
        (DATASET + "cut = {y = 3}", "cut names 'y'"),
        (DATASET + "cut = {n = 3}", "not a String"),
        (DATASET + 'tool = "search.tools"', "another tool's name"),
        (DATASET.replace('"t"', '"tablegate.tablegate_rows"'), "history"),
        (DATASET.replace('"t"', '"t; DROP TABLE t"'), "source"),
        ('allowed_origins = ["*"]', "allowed_origins"),
        ("agents = [", "end of document"),
    ],
)
def test_a_mistake_is_named(text, named):
    with pytest.raises(Refusal) as refused:
        parse_config(text)
    assert named in refused.value.message
