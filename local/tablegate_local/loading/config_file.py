"""Editing the configuration file, with its comments and layout kept."""

import fcntl
import os
import re
import shutil
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from tablegate.config import Config
from tablegate.config_loading import load_config, parse_config
from tablegate.errors import did_you_mean, invalid

Entries = dict[str, dict[str, Any]]
# From the file's text to its new text.
Edit = Callable[[Path, tomlkit.TOMLDocument], str]


def adding(section: str, entries: Entries) -> Edit:
    def edit(path: Path, document: tomlkit.TOMLDocument) -> str:
        for name in entries.keys() & document.get(section, {}).keys():
            raise invalid("name", f"{path} already has [{section}.{name}].", "Choose another name.")
        if isinstance(document.get(section), tomlkit.items.InlineTable):
            document[section].update(entries)
            return document.as_string()
        # At the very end, so that it never comes between a comment and the table that the comment is about.
        return f"{document.as_string().rstrip()}\n\n{tomlkit.dumps({section: entries})}".lstrip()

    return edit


def setting(section: str, entries: Entries) -> Edit:
    """For keys of entries that exist."""

    def edit(path: Path, document: tomlkit.TOMLDocument) -> str:
        for name, keys in entries.items():
            document[section][name].update(keys)
        return document.as_string()

    return edit


def retyping(dataset: str, types: dict[str, str]) -> Edit:
    def edit(path: Path, document: tomlkit.TOMLDocument) -> str:
        document["datasets"][dataset]["columns"].update(types)
        return document.as_string()

    return edit


def removing(section: str, name: str) -> Edit:
    def edit(path: Path, document: tomlkit.TOMLDocument) -> str:
        if name not in (entries := document.get(section, {})):
            raise invalid("name", f"{path} has no [{section}.{name}].{did_you_mean(name, entries)}", "")
        # To tomlkit a comment belongs to the table above it, and to people it belongs to the one below.
        own = rf"(?:^#.*\n)*^\[{section}\.{re.escape(name)}[].].*\n(?:(?:[ \t]*(?:#.*)?\n)*[ \t]*[^\s#\[].*\n)*\n?"
        by_lines = re.sub(own, "", document.as_string().rstrip("\n") + "\n", flags=re.MULTILINE)
        del entries[name]
        with suppress(tomllib.TOMLDecodeError):
            if {section: {}} | tomllib.loads(by_lines) == document.unwrap():
                return by_lines
        return document.as_string()

    return edit


def edited(path: Path, edit: Edit) -> tuple[str, Config]:
    """The file's new text, and what it means. Nothing is written."""
    try:
        document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, TOMLKitError):
        # It names the fault as every other command does.
        load_config(path)
        raise
    text = edit(path, document)
    return text, parse_config(text, str(path))


@contextmanager
def editing(path: Path, edit: Edit) -> Iterator[Callable[[], Config]]:
    """Check the edit and write the new file beside the old. The function that is given puts it in place."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.new")
    # The file is about to be replaced, so it is its folder that two editors take turns on.
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        text, config = edited(path, edit)
        draft.unlink(missing_ok=True)
        with draft.open("x", encoding="utf-8") as file:
            shutil.copymode(path, draft)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())

        def save() -> Config:
            draft.replace(path)
            os.fsync(folder)
            return config

        yield save
    finally:
        draft.unlink(missing_ok=True)
        os.close(folder)
