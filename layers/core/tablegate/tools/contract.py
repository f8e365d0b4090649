"""What a tool declares. Its listing, its validation and its routing are all derived from this."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from types import UnionType
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator
from pydantic_core import ErrorDetails, from_json

from tablegate.config import listed_name
from tablegate.errors import did_you_mean, invalid, shown

_MOST_FAULTS_NAMED = 5
# Strict clients complain of {} and of a list of types, and a union of every type is slow to check for each cell.
_ANY_VALUE = {"minItems": 0}


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _decode_json_strings(cls, given: Any) -> Any:
        """Some clients send objects and arrays as JSON text. Only an argument that can't be text is decoded."""
        for name in _structured_fields(cls) if isinstance(given, dict) else ():
            if isinstance(given.get(name), str):
                with suppress(ValueError):
                    given = given | {name: from_json(given[name], allow_inf_nan=False)}
        return given

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, given: Any) -> Any:
        """Some clients fill in every optional argument, with null or ""."""
        if not isinstance(given, dict):
            return given
        optional = _optional_fields(cls)
        return {name: value for name, value in given.items() if name not in optional or value not in (None, "")}

    @classmethod
    def parse(cls, given: Any) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            faults = error.errors(include_url=False, include_input=False)
            # A misspelt argument explains the missing one, so it comes first.
            faults.sort(key=lambda fault: fault["type"] != "extra_forbidden")
            raise invalid(
                _path(faults[0]) or "arguments",
                " ".join(map(cls._sentence, faults[:_MOST_FAULTS_NAMED])),
                cls._remedy(faults[0]),
            ) from None

    @classmethod
    def json_schema(cls) -> dict[str, Any]:
        schema = cls.model_json_schema()
        plain: dict[str, Any] = _plain(schema, schema.pop("$defs", {}))
        plain.pop("description", None)
        return plain

    @classmethod
    def _keys_beside(cls, fault: ErrorDetails) -> list[str]:
        """Those of the object that an unknown key is in. A step of its path may be the tag of a union's member."""
        schema = cls.json_schema()
        for step in fault["loc"][:-1]:
            choices = [*schema.get("oneOf", ()), *schema.get("anyOf", ())]
            tagged = (
                each for each in choices if any(key.get("const") == step for key in each.get("properties", {}).values())
            )
            inside = schema.get("items") if isinstance(step, int) else schema.get("properties", {}).get(step)
            schema = inside or next(tagged, {})
        return list(schema.get("properties", ()))

    @classmethod
    def _remedy(cls, fault: ErrorDetails) -> str:
        if fault["type"] == "extra_forbidden" and len(fault["loc"]) > 1 and (keys := cls._keys_beside(fault)):
            return f"That object's keys are: {', '.join(keys)}."
        return f"The arguments are: {', '.join(cls.model_fields)}."

    @classmethod
    def _sentence(cls, fault: ErrorDetails) -> str:
        path = _path(fault)
        if fault["type"] == "extra_forbidden":
            return f"Unknown argument {shown(path)}.{did_you_mean(str(fault['loc'][-1]), cls._keys_beside(fault))}"
        if fault["type"] == "missing":
            return f"{path} is required."
        if fault["type"] == "model_type":
            return f"{path or 'arguments'} must be an object."
        return f"{path or 'arguments'}: {fault['msg'].removeprefix('Value error, ')[:300].rstrip('.')}."


# The managed policies of template.yaml.
Right = Literal[
    "QueryDatasets",
    "RunQueries",
    "OpenTables",
    "ListSavedQueries",
    "ReadFeed",
    "ReadTables",
    "WriteTables",
    "SeeWorkspace",
    "DescribeContainers",
]


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    description: str
    arguments: type[Arguments]
    answer: Any = field(compare=False)
    example: Mapping[str, Any] = field(compare=False)
    # Its function, as "module:name". The router, which only lists tools, never imports it.
    run: str
    rights: tuple[Right, ...] = ()
    # Any one of these is enough.
    scopes: tuple[str, ...] = ("read",)
    read_only: bool = True
    meta: Mapping[str, str] = field(default_factory=dict, compare=False)
    dataset: str | None = None
    needs_databases: bool = False
    # Whether a host that has MCP Apps shows its answer in the app.
    has_view: bool = False

    @property
    def function(self) -> str:
        return self.run.partition(":")[2]

    @cached_property
    def listed_name(self) -> str:
        return listed_name(self.name)

    @cached_property
    def input_schema(self) -> dict[str, Any]:
        return self.arguments.json_schema()

    @property
    def output_schema(self) -> dict[str, Any] | None:
        """None for an answer of several shapes: clients drop a tool over a union at a schema's root."""
        return None if get_origin(self.answer) in (Union, UnionType) else _answer_schema(self.answer)


@cache
def _answer_schema(answer: Any) -> dict[str, Any]:
    schema = TypeAdapter(answer).json_schema(mode="serialization")
    plain: dict[str, Any] = _plain(schema, schema.pop("$defs", {}), keeps_null=True)
    return plain


def _path(fault: ErrorDetails) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in fault["loc"]).lstrip(".")


@cache
def _optional_fields(model: type[Arguments]) -> set[str]:
    return {name for name, declared in model.model_fields.items() if not declared.is_required()}


@cache
def _structured_fields(model: type[Arguments]) -> list[str]:
    return [name for name, declared in model.model_fields.items() if _is_structured(declared.annotation)]


def _is_structured(annotation: Any) -> bool:
    origin = get_origin(annotation) or annotation
    if origin is Annotated:
        return _is_structured(get_args(annotation)[0])
    if origin in (Union, UnionType):
        return all(_is_structured(choice) for choice in get_args(annotation) if choice is not type(None))
    return isinstance(origin, type) and issubclass(origin, list | dict | BaseModel)


def _plain(schema: Any, definitions: dict[str, Any], keeps_null: bool = False) -> Any:
    """Clients drop a tool over a $ref, and titles and null alternatives only cost an assistant's attention."""
    inside = partial(_plain, definitions=definitions, keeps_null=keeps_null)
    if isinstance(schema, list):
        return list(map(inside, schema))
    if not isinstance(schema, dict):
        return schema
    schema = dict(schema)
    if "$ref" in schema:
        return inside(definitions[schema.pop("$ref").rpartition("/")[2]] | schema)
    choices = [choice for choice in schema.get("anyOf", []) if keeps_null or choice != {"type": "null"}]
    if len(choices) == 1:
        del schema["anyOf"]
        return inside(choices[0] | schema)
    plain = {}
    for keyword, value in schema.items():
        if keyword == "properties":
            plain[keyword] = {name: inside(part) for name, part in value.items()}
        elif (keyword, value) == ("items", {}):
            plain[keyword] = _ANY_VALUE
        elif keyword not in ("title", "discriminator") and (keyword, value) != ("default", None):
            plain[keyword] = inside(value)
    return plain
