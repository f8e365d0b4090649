"""nirvai_execute."""

from collections.abc import Mapping

from tablegate.access.caller import SCOPES
from tablegate.tables.storage.journal import Intent
from tablegate.tables.verbs import functions
from tablegate.tools.aliases import find_verb
from tablegate.tools.call import Call
from tablegate.tools.tables import ExecuteArguments
from tablegate.tools.verbs import WriteArgs


def execute(call: Call, arguments: ExecuteArguments) -> Mapping[str, object]:
    verb = find_verb(arguments.alias, "alias")
    call.note(verb=verb.alias)
    # To ask for a token with a scope that none can hold would be wrong advice. Such a verb refuses by itself.
    if verb.scope in SCOPES:
        call.caller.require_scope(verb.scope)
    args = verb.arguments.parse(arguments.args)
    intent = Intent(call, verb.alias, arguments.description, args if isinstance(args, WriteArgs) else None)
    answer: Mapping[str, object] = getattr(functions, verb.alias.removeprefix("db."))(intent, args)
    return answer
