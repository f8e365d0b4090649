"""The spellings of true and false, in lower case."""

# What spreadsheets write. A column of these alone can be nothing else, while the others may be codes, as NO is.
CERTAIN = {
    "true": ("true", "wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro", "prawda", "истина"),
    "false": ("false", "falsch", "faux", "falso", "onwaar", "fałsz", "ложь"),
}
_TYPED = {
    "true": ("yes", "y", "t", "1", "on", "checked", "x", "✓", "ja", "oui", "sí", "si", "sì", "sim", "tak", "да"),
    "false": ("no", "n", "f", "0", "off", "unchecked", "nein", "nee", "nej", "non", "não", "nie", "нет"),
}
_MEANINGS = {word: meaning for words in (CERTAIN, _TYPED) for meaning in words for word in words[meaning]}


def canonical_boolean(text: str) -> str | None:
    return _MEANINGS.get(text.lower())


def is_certain(text: str) -> bool:
    return any(text.lower() in words for words in CERTAIN.values())
