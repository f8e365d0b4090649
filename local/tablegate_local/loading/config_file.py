"""Editing the configuration file, with its comments and layout kept."""

import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit

from tablegate.config import Config
from tablegate.config_loading import parse_config
from tablegate.errors import invalid


def with_entry(path: Path, section: str, name: str, entry: dict[str, Any]) -> tuple[str, Config]:
    """The file's text with [section.name] added, and what that text means. Nothing is written."""
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
    if name in document.get(section, {}):
        raise invalid("name", f"{path} already has [{section}.{name}].", "Choose another name.")
    if isinstance(document.get(section), tomlkit.items.InlineTable):
        document[section][name] = entry
        text = document.as_string()
    else:
        # At the very end, so that it never comes between a comment and the table that the comment is about.
        text = f"{document.as_string().rstrip()}\n\n{tomlkit.dumps({section: {name: entry}})}".lstrip()
    return text, parse_config(text, str(path))


@contextmanager
def adding_entry(path: Path, section: str, name: str, entry: dict[str, Any]) -> Iterator[Callable[[], Config]]:
    """Check the entry and write the new file beside the old. The function that is given puts it in place."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.new")
    # The file is about to be replaced, so it is its folder that two editors take turns on.
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        text, config = with_entry(path, section, name, entry)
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
