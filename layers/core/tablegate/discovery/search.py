"""The answer of search_tools."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from tablegate.config import listed_name
from tablegate.discovery.ranking import Field, Ranker
from tablegate.discovery.vocabulary import Vocabulary
from tablegate.tools.aliases import VERBS
from tablegate.tools.call import Call
from tablegate.tools.catalogue import Catalogue
from tablegate.tools.contract import Tool
from tablegate.tools.discovery import Found, SearchArguments

MOST_RESULTS = 5
# A match under this share of the best one's score is noise.
_WEAKEST_SHARE = 0.5
_NAME_WEIGHT, _OPENING_WEIGHT, _DESCRIPTION_WEIGHT, _SCHEMA_WEIGHT = 2.5, 1.0, 1.0, 0.3
# A description opens with what the tool does, and to what.
_OPENING_TERMS = 3
# "Which columns are there" asks to read. In "which tool adds columns", the request starts after "tool".
_QUESTION = re.compile(r"\s*(what|which|who|when|where|how (many|much)|is|are|was|were|does|did)\b", re.IGNORECASE)
_FOR_A_TOOL = re.compile(r"\s*((what|which|find|an?|the|is|there)\s+)*(tool|verb)s?\s+(?=\S+\s+\S)", re.IGNORECASE)
_WRITERS_SHARE_OF_A_QUESTION = 0.6
_VOCABULARY = Vocabulary()


@dataclass(frozen=True)
class _Entry:
    name: str
    fields: list[Field]
    result: dict[str, Any]
    read_only: bool
    # A verb's. A tool is an entry only for those who may use it.
    scope: str | None = None


def search_tools(call: Call, given: SearchArguments) -> Found:
    entries, ranker = _index(tuple(Catalogue(call.deployment.config).usable_by(call.caller)))
    matches = _best_first(entries, ranker, given.query)
    held = {None, *call.caller.scopes}
    answer = Found(tools=[entry.result for entry in matches if entry.scope in held][:MOST_RESULTS])
    call.note(rows=len(answer["tools"]))
    if matches and matches[0].scope not in held:
        answer["note"] = _out_of_scope(matches[0].scope)
    if not answer["tools"]:
        answer["available"] = [entry.name for entry in entries if entry.scope in held]
    return answer


@lru_cache(64)
def _index(tools: tuple[Tool, ...]) -> tuple[list[_Entry], Ranker]:
    """Each set of tools is ranked apart, so that a hidden tool's words can't sway what anyone else is shown."""
    entries = [*map(_verb_entry, VERBS), *map(_tool_entry, tools)]
    return entries, Ranker(_VOCABULARY, [entry.fields for entry in entries])


@cache
def _tool_entry(tool: Tool) -> _Entry:
    name = tool.listed_name
    result = {"name": name, "description": tool.description, "inputSchema": tool.input_schema, "call": {"tool": name}}
    # Lines after the first are reference. nirvai_execute's repeat every verb, and would outrank the verbs.
    purpose = tool.description if tool.dataset else tool.description.partition("\n")[0]
    fields = _fields(f"{tool.name} {tool.title}", purpose, tool.input_schema)
    return _Entry(name, fields, result | ({"_meta": dict(tool.meta)} if tool.meta else {}), tool.read_only)


@cache
def _verb_entry(alias: str) -> _Entry:
    verb = VERBS[alias]
    schema = verb.arguments.json_schema()
    example = {"alias": alias, "args": verb.example, "description": "Why you are doing this"}
    call = {"tool": "nirvai_execute", "example": example}
    result = {"name": alias, "description": verb.description, "inputSchema": schema, "call": call}
    return _Entry(alias, _fields(alias, verb.description, schema), result, verb.scope == "read", verb.scope)


def _fields(name: str, description: str, schema: dict[str, Any]) -> list[Field]:
    terms = _VOCABULARY.terms
    return [
        Field(_NAME_WEIGHT, list(dict.fromkeys(terms(name)))),
        Field(_OPENING_WEIGHT, terms(description)[:_OPENING_TERMS]),
        Field(_DESCRIPTION_WEIGHT, terms(description)),
        Field(_SCHEMA_WEIGHT, list(dict.fromkeys(terms(" ".join(_schema_words(schema)))))),
    ]


def _best_first(entries: list[_Entry], ranker: Ranker, query: str) -> list[_Entry]:
    """Entries that the query names, in either spelling, and then those that its words match."""
    words = {listed_name(word.strip("\"'`.,:;()?!")).lower() for word in query.split()}
    named = [entry for entry in entries if listed_name(entry.name).lower() in words]
    if named and len(named) == len(words):
        return named
    if preamble := _FOR_A_TOOL.match(query):
        query = query[preamble.end() :]
    writers_share = _WRITERS_SHARE_OF_A_QUESTION if _QUESTION.match(query) else 1
    scores = [
        score if entry.read_only else score * writers_share
        for score, entry in zip(ranker.scores(query), entries, strict=True)
    ]
    weakest = max(scores) * _WEAKEST_SHARE
    ranked = sorted(zip(scores, entries, strict=True), key=lambda scored: -scored[0])
    return named + [entry for score, entry in ranked if score > weakest and entry not in named]


def _out_of_scope(scope: str | None) -> str:
    if scope == "destructive":
        return "No assistant can delete rows or tables. A table's owner can archive rows on its page."
    return f"What fits best needs the '{scope}' scope, which the token lacks. Ask the user for a token that has it."


def _schema_words(schema: Any) -> Iterator[str]:
    """What a schema says to its reader, without JSON Schema's own keywords."""
    if isinstance(schema, list):
        for part in schema:
            yield from _schema_words(part)
    elif isinstance(schema, dict):
        yield from map(str, [schema.get("description", ""), schema.get("const", ""), *schema.get("enum", [])])
        for name, part in schema.get("properties", {}).items():
            yield name
            yield from _schema_words(part)
        yield from _schema_words([schema.get(keyword) for keyword in ("items", "anyOf", "oneOf")])
