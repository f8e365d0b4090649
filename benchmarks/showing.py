"""show_query, the page /query and a saved query, beside run_query of the same SQL.

python -m benchmarks.showing [--rows 100000] [--rounds 60]
"""

import argparse
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks import measuring
from benchmarks.measuring import Client
from benchmarks.tables import make_deals
from tablegate.queries.addresses import query_address


def compare(
    title: str, sql: str, client: Client, open_page: Callable[[str], str], rounds: int, saved: str = ""
) -> None:
    actions: dict[str, Callable[[int], object]] = {
        "run_query": lambda _: client.text("run_query", sql=sql, limit=500),
        "show_query": lambda _: client.text("show_query", sql=sql),
        "page": lambda _: open_page(str(query_address(sql))),
    }
    if saved:
        actions["saved"] = lambda _: open_page(saved)
    base, *others = map(median, measuring.interleaved(actions, rounds).values())
    measuring.print_row(title, base, *(each / base for each in others), *[""] * (not saved))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data, port = Path(folder), measuring.free_port()
        client = Client(port, measuring.make_demo(data))
        with measuring.running(measuring.serve_command(data, port)):
            open_page = measuring.signed_in(client, data)
            space = client.call("nirvai_list_resources", search="Deals")["tables"][0]["space_id"]
            saved = re.findall(r'data-rows="(.+?)"', open_page(f"/spaces/{space}"))[0]
            example, large = client.call("describe_sources")["saved_queries"][0], make_deals(client, options.rows)
            measuring.print_heading("Query", "`run_query`, ms", "`show_query`", "`/query`", "A saved query's rows")
            compare("A summary of 12 deals", example["sql"], client, open_page, options.rounds, saved)
            for title, sql in {
                f"A summary of {options.rows:,} rows": f"SELECT stage, sum(value) FROM {large} GROUP BY stage",
                f"500 of {options.rows:,} rows, sorted": f"SELECT name, stage, value FROM {large} ORDER BY value",
                "500 rows of a dataset": "SELECT id, shipper_name, actual_arrival_date FROM bol_shipments",
            }.items():
                compare(title, sql, client, open_page, options.rounds)


if __name__ == "__main__":
    main()
