"""The function behind nirvai_list_resources."""

from tablegate.deployment import Deployment
from tablegate.tables.verbs.describing import list_resources
from tablegate_functions.environment import lambda_handler
from tablegate_functions.tool_function import ToolFunction


def build(deployment: Deployment) -> ToolFunction:
    return ToolFunction(deployment, "list_resources", list_resources)


handler = lambda_handler(build)
