"""Reading the configuration's file, with faults in words that name the key."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from tablegate.config import Config, listed_name
from tablegate.errors import Refusal, invalid
from tablegate.tools.catalogue import BUILT_IN_TOOLS


def load_config(path: Path) -> Config:
    try:
        return parse_config(path.read_text(encoding="utf-8-sig"), str(path))
    except OSError as error:
        raise _bad_config(str(path), error.strerror or "it can't be read") from error
    except UnicodeDecodeError as error:
        raise _bad_config(str(path), "it is not UTF-8 text") from error


def parse_config(text: str, origin: str = "the configuration") -> Config:
    try:
        config = Config.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise _bad_config(origin, str(error)) from error
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = ".".join(map(str, fault["loc"]))
            message = fault["msg"].removeprefix("Value error, ")
            faults.append(f"unknown key {key}" if fault["type"] == "extra_forbidden" else f"{key}: {message}")
        raise _bad_config(origin, "; ".join(fault.removeprefix(": ") for fault in faults)) from error
    taken = {tool.listed_name for tool in BUILT_IN_TOOLS}
    for view, tool in config.dataset_tools.items():
        if (name := listed_name(tool)) in taken:
            raise _bad_config(origin, f"datasets.{view} would be listed as '{name}', which is another tool's name")
        taken.add(name)
    return config


def _bad_config(origin: str, fault: str) -> Refusal:
    return invalid("config", f"{origin}: {fault}.", "Mend the file. docs/configuration.md lists every key.")
