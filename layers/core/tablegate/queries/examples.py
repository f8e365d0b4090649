"""The saved queries that describe_sources offers."""

from collections.abc import Collection, Sequence

from pydantic_core import to_json

from tablegate.errors import Refusal
from tablegate.queries.naming import worded
from tablegate.queries.questions import Question
from tablegate.queries.saved import among_visible, by_name
from tablegate.queries.sources import Readable
from tablegate.sql.fields import fold
from tablegate.tables.spaces.saved_queries import SavedQuery
from tablegate.tools.call import Call
from tablegate.tools.queries import Example

MOST_EXAMPLES = 12
_MOST_BYTES = 12_000


def candidates(
    call: Call, readable: Readable, stored: Sequence[SavedQuery], names: Collection[str] | None, words: Sequence[str]
) -> list[SavedQuery]:
    """Those that read one of the `names`, and have all the `words` in their name or description."""
    return [
        each
        for each in by_name(among_visible(call, readable.directory, stored))
        if not each.is_removed
        and (names is None or any(name in names for name in (*each.datasets, *(table.id for table in each.tables))))
        and all(word in fold(f"{each.name} {each.description}") for word in words)
    ]


def examples_of(call: Call, readable: Readable, queries: Sequence[SavedQuery]) -> tuple[list[Example], int]:
    """Those that the guard accepts today, as many as fit, and how many were not looked at."""
    examples: list[Example] = []
    for count, saved in enumerate(queries[:MOST_EXAMPLES]):
        if example := _example(call, readable, saved):
            if examples and len(to_json([*examples, example])) > _MOST_BYTES:
                return examples, len(queries) - count
            examples.append(example)
    return examples, max(len(queries) - MOST_EXAMPLES, 0)


def _example(call: Call, readable: Readable, saved: SavedQuery) -> Example | None:
    try:
        sql, fault = worded(saved, readable)
        if fault:
            return None
        question = Question(call, sql, readable)
        question.guard()
    except Refusal:
        return None
    example = Example(name=saved.name, sql=sql)
    if saved.description:
        example["description"] = saved.description
    if question.apart:
        example["tool"] = call.deployment.config.tools_for(question.apart)[0]
    return example
