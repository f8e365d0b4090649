"""An .ods file's styles. Their number formats are XML, and are put in Excel's notation for the one rule to judge."""

from xml.etree.ElementTree import Element

from tablegate.reading.workbooks.archives import Archive
from tablegate.reading.workbooks.formats import PLAIN, Format, format_of

# A style leaves out the sign of the computer's own currency.
OWN_MONEY = Format("¤")
_OFFICE, _STYLE, _NUMBER = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{each}:1.0}}" for each in ("office", "style", "datastyle")
)
_MOST_PARENTS = 50
_MOST_DIGITS = 100


class Styles:
    def __init__(self, archive: Archive) -> None:
        parts = [archive.tree(name, f"{_OFFICE}body") for name in ("styles.xml", "content.xml") if name in archive]
        named = [each for part in parts for group in part for each in group if _get(each, _STYLE, "name")]
        # Each family has names of its own, and number formats have no family.
        self._styles = {(_get(each, _STYLE, "family"), _get(each, _STYLE, "name")): each for each in named}
        self._formats: dict[str, Format] = {}

    def format(self, cell_style: str) -> Format:
        if cell_style not in self._formats:
            form = format_of(code := self._code(cell_style))
            self._formats[cell_style] = form if form != PLAIN else OWN_MONEY if "[$]" in code else PLAIN
        return self._formats[cell_style]

    def _code(self, name: str) -> str:
        for _ in range(_MOST_PARENTS):
            if (style := self._styles.get(("table-cell", name))) is None:
                break
            if (number := self._styles.get(("", _get(style, _STYLE, "data-style-name")))) is not None:
                return ";".join([*map(self._case, number.iterfind(f"{_STYLE}map")), _section(number)])
            name = _get(style, _STYLE, "parent-style-name")
        return ""

    def _case(self, case: Element) -> str:
        condition = _get(case, _STYLE, "condition").replace(" ", "").removeprefix("value()")
        number = self._styles.get(("", _get(case, _STYLE, "apply-style-name")))
        return f"[{condition}]" * (condition not in (">0", ">=0")) + ("" if number is None else _section(number))


def _section(number: Element) -> str:
    start = "%" * number.tag.endswith("}percentage-style")
    return start + "[h]" * (_get(number, _NUMBER, "truncate-on-overflow") == "false") + "".join(map(_part, number))


def _part(part: Element) -> str:
    kind = part.tag.rpartition("}")[2]
    if kind == "currency-symbol":
        return f"[${part.text or ''}]"
    if kind != "number":
        return _quoted(part) if kind == "text" else ""
    # Text among the digits has its position counted from the last of them.
    among = {int(_get(each, _NUMBER, "position") or 0): _quoted(each) for each in part}
    zeros = int(_get(part, _NUMBER, "min-integer-digits") or 0)
    places = range(min(max(1, zeros, *among), _MOST_DIGITS), 0, -1)
    digits = "".join(among.get(place, "") + ("0" if place <= zeros else "#") for place in places) + among.get(0, "")
    has_fraction = _get(part, _NUMBER, "decimal-places") not in ("", "0")
    return digits + "," * (_get(part, _NUMBER, "grouping") == "true") + "." * has_fraction


def _quoted(part: Element) -> str:
    return "".join(f"\\{each}" for each in part.text or "")


def _get(element: Element, space: str, name: str) -> str:
    return element.get(space + name, "")
