"""The function behind nirvai_execute."""

from tablegate.deployment import Deployment
from tablegate.tables.verbs.executing import execute
from tablegate_functions.environment import lambda_handler
from tablegate_functions.tool_function import ToolFunction


def build(deployment: Deployment) -> ToolFunction:
    return ToolFunction(deployment, "execute", execute, uses_engine=True)


handler = lambda_handler(build)
