"""The function behind nirvai_describe."""

from tablegate.deployment import Deployment
from tablegate.tables.verbs.describing import describe
from tablegate_functions.environment import lambda_handler
from tablegate_functions.tool_function import ToolFunction


def build(deployment: Deployment) -> ToolFunction:
    return ToolFunction(deployment, "describe", describe)


handler = lambda_handler(build)
