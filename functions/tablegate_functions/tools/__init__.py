"""One Lambda function a tool. Its handler is `tablegate_functions.tools.<the name of the tool's function>`."""

from functools import partial
from pkgutil import resolve_name

from tablegate.deployment import Deployment
from tablegate.tools.catalogue import BUILT_IN_TOOLS
from tablegate.tools.dataset import RUN_DATASET_QUERY
from tablegate_functions.environment import Handler, lambda_handler
from tablegate_functions.starting import is_ahead
from tablegate_functions.tools.function import ToolFunction


def __getattr__(function: str) -> Handler:
    for run in (RUN_DATASET_QUERY, *(tool.run for tool in BUILT_IN_TOOLS)):
        if run.endswith(f":{function}"):
            return lambda_handler(partial(_build, run))
    raise AttributeError(function)


def _build(run: str, deployment: Deployment) -> Handler:
    resolve_name(run)
    tool = ToolFunction(deployment, run.partition(":")[2])
    if is_ahead():
        tool.route()
    return tool
