"""The demo fills the tables that the other tests' engine already has, so it runs in a process of its own."""

import json
import subprocess
import sys

from tablegate.config import DEFAULT_CONFIG
from tablegate.config_loading import load_config
from tablegate_local.demo import add_demo
from tablegate_local.folder import DataFolder
from tablegate_local.target import Target

TWO_STARTS = """
import json, pathlib, sys
from tablegate.tables.upkeep.installing import create_layout
from tablegate_local.demo.datasets import add_datasets
from tablegate_local.folder import DataFolder
deployment = DataFolder(pathlib.Path(sys.argv[1])).deployment()
create_layout(deployment.engine)
add_datasets(deployment)
add_datasets(deployment)
print(json.dumps([deployment.engine.read(sql).rows[0] for sql in sys.argv[2:]]))
"""


def target_of(folder, site):
    site.deployment.config = load_config(folder.config_path)
    return Target(site.deployment, folder.config_path, folder)


def test_the_demo_generates_its_datasets_once(tmp_path):
    queries = [
        "SELECT count(), uniqExact(id), countIf(city IS NULL) > 0 FROM tablegate.contacts",
        "SELECT uniqExact(city) FROM tablegate.contacts WHERE country = 'DE' AND company_domain LIKE '%gmbh%'",
        "SELECT count(), max(length(product_desc)) > 300, min(declared_value) > 0 FROM tablegate.bol_shipments",
    ]
    printed = subprocess.check_output([sys.executable, "-c", TWO_STARTS, tmp_path, *queries])
    assert json.loads(printed) == [[100_000, 100_000, 1], [8], [100_000, 1, 1]]


def test_the_demo_keeps_existing_rows_and_declares_its_database_once(tmp_path, site, engine):
    folder = DataFolder(tmp_path)
    add_demo(target_of(folder, site))
    assert list(site.deployment.config.databases["line-data"].containers) == ["readings", "devices"]
    assert site.deployment.config == load_config(folder.config_path)
    assert engine.read("SELECT count() FROM tablegate.contacts").rows == [[240]]
    folder.config_path.write_text(DEFAULT_CONFIG.read_text())
    add_demo(target_of(folder, site))
    assert load_config(folder.config_path).databases == {}


def test_the_demos_sales_space_has_three_saved_queries_that_give_rows(tmp_path, site):
    for _ in range(2):
        add_demo(target_of(DataFolder(tmp_path), site))
    assistant = site.assistant()
    examples = assistant.call("describe_sources", names=["sales_crm.deals"])["saved_queries"]
    assert [bool(assistant.call("run_query", sql=each["sql"])["rows"]) for each in examples] == [True] * 3


def test_the_demo_never_edits_a_configuration_given_by_name(tmp_path, site):
    given = tmp_path / "mine.toml"
    given.write_text("agents = []\n")
    add_demo(target_of(DataFolder(tmp_path / "data", given), site))
    assert given.read_text() == "agents = []\n"
