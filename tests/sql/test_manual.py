import json
import re
from pathlib import Path

from tablegate.config import DEFAULT_CONFIG
from tests.sql.sample_table import select

MANUAL = (Path(__file__).parents[2] / "docs" / "sql.md").read_text(encoding="utf-8")


def test_the_manuals_dataset_query_runs(assistant):
    _, sql = re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL)
    assert assistant.call("dureach.contacts.query", sql=sql)["rows"][0][0] == "DE"


def test_the_manuals_full_query_runs(make_site):
    assistant = make_site(DEFAULT_CONFIG.read_text().replace("daily_rows", "joinable = true\ndaily_rows")).assistant()
    sql, _ = re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL)
    space = assistant.run("db.create_database", name="Sales CRM")["space_id"]
    assistant.run("db.create_table", space_id=space, name="Companies", columns=[{"name": "Name", "type": "text"}])
    assert assistant.call("run_query", sql=sql)["rows"]


def test_the_manuals_table_query_runs(table):
    (arguments,) = re.findall(r'```json\n(\{"condition".*?)```', MANUAL, re.DOTALL)
    assert select(table, **json.loads(arguments))[1] == [["Won", 1, "0.11"]]
