"""Clients of a `serve` that runs in a process of its own."""

import threading
import time
from collections import Counter
from contextlib import contextmanager
from itertools import count

import httpx2

from tests.support.process import tablegate


def caller(served, token=None):
    http = httpx2.Client(base_url=served.url, headers={"authorization": f"Bearer {token or served.token}"}, timeout=60)
    return lambda tool, /, **arguments: http.post(f"/tools/{tool}", json=arguments).json()


def executor(served, token=None):
    call = caller(served, token)
    return lambda alias, /, **args: call("nirvai_execute", alias=alias, args=args)


def eventually(condition):
    for _ in range(600):
        if found := condition():
            return found
        time.sleep(0.05)
    raise AssertionError("it never came about")


def make_tables(served, how_many=2):
    run = executor(served)
    space = run("db.create_database", name="Busy")["space_id"]
    columns = [
        {"name": "Writer", "type": "number"},
        {"name": "Step", "type": "number"},
        {"name": "Text", "type": "text"},
    ]
    return [
        run("db.create_table", space_id=space, name=f"T{n}", columns=columns)["table_session"] for n in range(how_many)
    ]


@contextmanager
def busy(served, tables, query, token=None):
    """Sixteen clients. Each writer puts its steps into the tables in turn, and goes on only when one has landed."""
    stop, faults, landed, answers = threading.Event(), Counter(), {}, set()

    def write(writer):
        run, steps = executor(served, token), count()
        step = next(steps)
        while not stop.is_set():
            answer = run(
                "db.insert", table_session=tables[step % len(tables)], records=[{"Writer": writer, "Step": step}]
            )
            if "error" in answer:
                faults[answer["error"]["code"]] += 1
            else:
                landed[writer], step = step, next(steps)

    def read(_):
        call, run = caller(served, token), executor(served, token)
        while not stop.wait(0.05):
            for answer in (run("db.select", table_session=tables[0]), found := call("run_query", sql=query)):
                faults.update([answer["error"]["code"]] if "error" in answer else [])
            answers.add(str(found.get("rows")))

    def until_the_server_goes(work, number):
        try:
            work(number)
        except httpx2.TransportError:
            faults["no connection"] += 1

    threads = [threading.Thread(target=until_the_server_goes, args=[(write, read)[n % 2], n]) for n in range(16)]
    for thread in threads:
        thread.start()
    try:
        eventually(lambda: len(landed) == 8)
        yield faults, landed, answers
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def steps_in(served, tables, token):
    """By writer, the last step. It fails unless every earlier one is there once."""
    steps = " UNION ALL ".join(f"SELECT writer, step FROM {table} WHERE writer IS NOT NULL" for table in tables)
    rows = caller(served, token)(
        "run_query", sql=f"SELECT writer, max(step), count(), uniqExact(step) FROM ({steps}) GROUP BY 1"
    )["rows"]
    assert [row for row in rows if not row[1] + 1 == row[2] == row[3]] == []
    return {row[0]: row[1] for row in rows}


def succeeds(data, *arguments):
    done = tablegate(data, *arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def holders_of(text, data):
    return [path for path in data.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]
