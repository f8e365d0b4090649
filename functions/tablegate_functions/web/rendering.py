"""Templates, static files, and the headers that every page is sent with."""

import hashlib
import secrets
import tomllib
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

_HERE = Path(__file__).parent
STATIC = _HERE / "static"
_ICON = Markup('<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="{}"/></svg>')
POLICY_BUT_FOR_FORMS = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; frame-ancestors 'none'"
)
PAGE_HEADERS = {
    "content-security-policy": f"{POLICY_BUT_FOR_FORMS}; form-action 'self'",
    "referrer-policy": "same-origin",
    "x-frame-options": "DENY",
}


def _nonce() -> str:
    return secrets.token_hex(16)


class Renderer:
    """Templates in `folders` can extend ours: card.html is a lone card, with the blocks `title` and `card`."""

    def __init__(self, *folders: Path) -> None:
        paths = sorted(path for path in STATIC.rglob("*") if path.is_file())
        self.static = {path.relative_to(STATIC).as_posix(): path.read_bytes() for path in paths}
        self.version = hashlib.sha256(b"".join(self.static.values())).hexdigest()[:10]
        self.environment = Environment(
            loader=FileSystemLoader([*folders, _HERE / "templates"]),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        strokes = tomllib.loads((_HERE / "icons.toml").read_text())
        icons = {name: _ICON.format(stroke) for name, stroke in strokes.items()}
        self.environment.globals.update(static=self._static_address, icon=icons.__getitem__, nonce=_nonce)

    def render(self, template: str, /, **values: Any) -> str:
        return self.environment.get_template(template).render(values)

    def _static_address(self, name: str) -> str:
        """The version is a folder, so that it also holds for what a script imports."""
        return f"/static/{self.version}/{name}"
