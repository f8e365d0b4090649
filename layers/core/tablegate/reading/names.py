"""Names as people spell them."""

import unicodedata


def name_key(name: str) -> str:
    """What two spellings of one name share: `Company Name` and `company_name` both give company_name."""
    lowered = unicodedata.normalize("NFC", name).lower()
    return "_".join("".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in lowered).split())
