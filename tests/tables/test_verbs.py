import inspect

import pytest

from tablegate.tables.verbs import functions
from tablegate.tools.aliases import VERBS


@pytest.mark.parametrize("verb", VERBS.values(), ids=VERBS)
def test_a_verbs_function_takes_and_gives_what_its_contract_says(verb):
    types = inspect.get_annotations(getattr(functions, verb.alias.removeprefix("db.")))
    assert (types["args"], types["return"]) == (verb.arguments, verb.answer)
    assert verb.arguments.parse(verb.example).model_fields_set == verb.example.keys()
