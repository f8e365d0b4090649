"""The call log's lines for a period, from a data folder's files or from a stack's CloudWatch log group."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from pydantic_core import from_json

Line = dict[str, Any]
# Clocks and delivery differ a little from a line's own time, which is what decides.
_SLACK = timedelta(minutes=5)


@dataclass
class Search:
    since: datetime
    # Exclusive.
    until: datetime
    members: Collection[str] | None = None
    # Lines that a full disk or a power cut left unreadable.
    damaged: int = 0

    def matching(self, raw_lines: Iterable[bytes]) -> Iterator[Line]:
        # Lines are stamped in UTC, so their times compare as text.
        first, end = (moment.astimezone(UTC).isoformat(timespec="seconds")[:19] for moment in (self.since, self.until))
        members = self.members
        for raw in raw_lines:
            try:
                line = from_json(raw)
                if line["message"] != "call" or not first <= line["timestamp"] < end:
                    continue
                if members is None or line["member"] in members:
                    yield line
                elif of_them := [each for each in line.get("access", ()) if {each["whom"], each["to"]} & {*members}]:
                    yield line | {"access": of_them}
            except (ValueError, KeyError, TypeError):
                self.damaged += b'"call"' in raw


def from_files(log_path: Path, search: Search) -> Iterator[Line]:
    """Oldest first. It takes no lock, and `serve` may add lines or start the next day's file meanwhile."""
    with ExitStack() as opened:
        # Opened before the others are listed: if it is rotated in between, it is then met twice rather than never.
        current = opened.enter_context(log_path.open("rb")) if log_path.exists() else None
        for path in sorted(log_path.parent.glob(f"{log_path.name}.*")):
            with suppress(FileNotFoundError), path.open("rb") as file:
                facts = os.fstat(file.fileno())
                is_current = current and os.path.samestat(facts, os.fstat(current.fileno()))
                if not is_current and facts.st_mtime >= (search.since - _SLACK).timestamp():
                    yield from search.matching(file)
        if current:
            yield from search.matching(line for line in current if line.endswith(b"\n"))


def from_log_group(group: str, search: Search) -> Iterator[Line]:
    import boto3
    from botocore.config import Config

    pattern = '$.message = "call"'
    member = ",".join(search.members or ())
    if re.fullmatch(r"[\w.+@-]+", member, re.ASCII):
        pattern = f'({pattern}) && (($.member = "{member}") || ($.access[0].change = "*"))'
    # An account may ask for only a few pages a second, and a read can safely be sent again.
    client = boto3.client("logs", config=Config(retries={"mode": "standard", "total_max_attempts": 10}))
    pages = client.get_paginator("filter_log_events").paginate(
        logGroupName=group,
        startTime=max(int((search.since - _SLACK).timestamp() * 1000), 0),
        endTime=int((search.until + _SLACK).timestamp() * 1000),
        filterPattern=f"{{ {pattern} }}",
    )
    yield from search.matching(event["message"].encode() for page in pages for event in page["events"])
