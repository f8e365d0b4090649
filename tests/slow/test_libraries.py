"""The libraries that the pages ship are their makers' own files. Run `npm install` in this folder first."""

import tomllib
from pathlib import Path

from tablegate_functions.web.rendering import STATIC

PACKAGES = Path(__file__).parent / "node_modules"


def test_each_library_is_the_pinned_packages_file():
    shipped = {path.name: path.read_bytes() for path in (STATIC / "vendor").iterdir()}
    sources = tomllib.loads(shipped.pop("sources.toml").decode())
    assert shipped.keys() == sources.keys()
    assert [name for name, source in sources.items() if shipped[name] != (PACKAGES / source).read_bytes()] == []
