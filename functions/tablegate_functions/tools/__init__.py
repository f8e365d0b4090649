"""One Lambda function a tool. Its handler is `tablegate_functions.tools.<the name of the tool's function>`."""

from pkgutil import resolve_name

from tablegate.tools.catalogue import BUILT_IN_TOOLS
from tablegate.tools.dataset import RUN_DATASET_QUERY
from tablegate_functions.environment import Handler, lambda_handler
from tablegate_functions.tools.function import ToolFunction


def __getattr__(function: str) -> Handler:
    for run in (RUN_DATASET_QUERY, *(tool.run for tool in BUILT_IN_TOOLS)):
        if run.endswith(f":{function}"):
            # Now, while Lambda is starting the function, rather than during its first call.
            resolve_name(run)
            return lambda_handler(lambda deployment: ToolFunction(deployment, function))
    raise AttributeError(function)
