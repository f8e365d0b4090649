"""The workspace's TOML configuration, as typed models that refuse unknown keys."""

import re
import unicodedata
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

DEFAULT_CONFIG = Path(__file__).with_name("default.toml")
OWN_DATABASE = "tablegate"
ROWS_TABLE = "tablegate_rows"
VIEW_NAME = r"^[A-Za-z_][A-Za-z0-9_]{0,56}$"
SOURCE_NAME = r"^([\w-]+\.)?[\w-]+$"
CUT_TYPES = re.compile(r"(LowCardinality\(|Nullable\()*String\)*")
EMAIL = re.compile(r"[^@\s\x00-\x1f<>,;]{1,64}@[^@\s\x00-\x1f<>,;.]{1,63}(\.[^@\s\x00-\x1f<>,;.]{1,63}){1,8}")


GROUP = "group:"
GROUP_NAME = re.compile(r"[^,:\s](?:[^,:]{0,58}[^,:\s])?")


def principal(text: str) -> str | None:
    """An email or group:NAME, in the form in which they are compared. None if it is neither."""
    name = text[len(GROUP) :]
    if text[: len(GROUP)].lower() == GROUP:
        is_name = GROUP_NAME.fullmatch(name) and name.isprintable()
        return GROUP + unicodedata.normalize("NFC", name.casefold()) if is_name else None
    return text.lower() if EMAIL.fullmatch(text) else None


def _reader(text: str) -> str:
    if reader := principal(text):
        return reader
    raise ValueError(f"'{text}' is not an email address or group:NAME")


# None admits every member, and an empty list admits none. Admins always read.
Readers = list[Annotated[str, AfterValidator(_reader)]] | None
Positive = Annotated[int, Field(gt=0)]
SqlName = Annotated[str, Field(pattern=VIEW_NAME)]
Lookup = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$")]


def listed_name(tool: str) -> str:
    """Widely used clients reject a tool with anything but letters, digits and underscores in its name."""
    return re.sub(r"[^A-Za-z0-9_]", "_", tool)


def usual_tool(view: str) -> str:
    """The name of a dataset's own tool, unless it declares another."""
    return f"{view}.query"


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)


class Dataset(Section):
    tool: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_.-]{0,63}$")] | Literal[False] | None = None
    # What its own tool takes.
    sql: Literal["narrow", "full"] = "narrow"
    joinable: bool | None = None
    source: Annotated[str, Field(pattern=SOURCE_NAME)]
    description: str = ""
    daily_rows: Annotated[int, Field(ge=0)] | None = None
    readers: Readers = None
    # A condition on the source's rows, for everyone but admins. A faulty one is found when it is used.
    row_filter: str | None = None
    cut: dict[str, Positive] = {}
    notes: dict[str, str] = {}
    columns: Annotated[dict[Annotated[str, Field(min_length=1)], str], Field(min_length=1)]

    def note_on(self, column: str) -> str:
        """What assistants are told beside the column's name and type."""
        cut = f"first {self.cut[column]} characters shown" if column in self.cut else None
        return "; ".join(filter(None, [self.notes.get(column), cut]))

    def filter_for(self, role: str) -> str | None:
        return None if role == "admin" else self.row_filter

    def description_for(self, role: str) -> str:
        """An assistant must not give a filtered total as the whole organisation's."""
        caveat = "Unless the user is an admin, it shows only some rows." * (self.filter_for(role) is not None)
        return f"{self.description} {caveat}".strip()

    @property
    def is_joinable(self) -> bool:
        """Whether run_query may read it."""
        return self.sql == "full" if self.joinable is None else self.joinable

    @property
    def location(self) -> tuple[str, str]:
        """The source's database and table. A bare name is in Tablegate's own database."""
        database, _, table = self.source.rpartition(".")
        return database or OWN_DATABASE, table

    @model_validator(mode="after")
    def _refers_to_declared_columns(self) -> Self:
        for setting, names in (("cut", self.cut), ("notes", self.notes)):
            for name in names.keys() - self.columns.keys():
                raise ValueError(f"{setting} names '{name}', which is not among the dataset's columns")
        for name in self.cut:
            if not CUT_TYPES.fullmatch(self.columns[name]):
                raise ValueError(f"cut names '{name}', which is not a String column")
        if self.location == (OWN_DATABASE, ROWS_TABLE):
            raise ValueError(f"source '{self.source}' holds the tables' history, and can't be a dataset")
        return self


class Container(Section):
    table_name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{3,255}$")]
    partition_key_path: Annotated[str, Field(pattern=r"^/.+")]
    partition_key_type: Literal["text", "number", "boolean"] = "text"
    ttl_seconds: Positive | None = None
    readers: Readers = None


class Database(Section):
    name: str | None = None
    readers: Readers = None
    containers: dict[Lookup, Container] = {}


class Config(Section):
    agents: list[Annotated[str, Field(min_length=1)]] = []
    # Web origins, other than Tablegate's own, whose scripts may call the tools.
    allowed_origins: list[Annotated[str, Field(pattern=r"^https?://[^/*\s]+$")]] = []
    # Whether Tablegate fetches the description of an OAuth client whose id is an address.
    client_documents: bool = True
    daily_write_mib: Positive = 4096
    datasets: dict[SqlName, Dataset] = {}
    databases: dict[Lookup, Database] = {}

    @property
    def dataset_tools(self) -> dict[str, str]:
        """The name of each dataset's own tool, for those that have one."""
        return {view: tool for view in self.datasets if (tool := self._own_tool(view))}

    def tools_for(self, view: str) -> list[str]:
        """The listed names of the tools that read a dataset."""
        own = [listed_name(tool)] if (tool := self._own_tool(view)) else []
        return own + ["run_query"] * self.datasets[view].is_joinable

    def _own_tool(self, view: str) -> str | None:
        tool = self.datasets[view].tool
        return None if tool is False else tool or usual_tool(view)
