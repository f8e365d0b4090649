"""One Lambda function a tool. Its handler is `tablegate_functions.tools.<the name of the tool's function>`."""

from functools import partial

from tablegate.tools.catalogue import BUILT_IN_TOOLS
from tablegate.tools.dataset import RUN_DATASET_QUERY
from tablegate_functions.environment import Handler, lambda_handler
from tablegate_functions.tools.entry import build


def __getattr__(function: str) -> Handler:
    for run in (RUN_DATASET_QUERY, *(tool.run for tool in BUILT_IN_TOOLS)):
        if run.endswith(f":{function}"):
            return lambda_handler(partial(build, run))
    raise AttributeError(function)
