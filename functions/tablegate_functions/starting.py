"""Starting quickly: on Lambda, where that may be ahead of any request, and under `serve`."""

import gc
import os
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import BaseModel

from tablegate.stores.sent_tables import renew_mark


def start_type() -> str:
    """Lambda's word for it: on-demand, provisioned-concurrency or snap-start. Empty anywhere else."""
    return os.environ.get("AWS_LAMBDA_INITIALIZATION_TYPE", "")


def is_ahead() -> bool:
    """Whether nobody waits for this start, so that it should load all that a request might need."""
    return start_type() in ("provisioned-concurrency", "snap-start")


def renew_after_each_restore() -> None:
    """Every copy of a snapshot has the same memory. `secrets` asks the kernel, which Lambda reseeds itself."""
    if start_type() == "snap-start":
        # Part of Lambda's runtime.
        from snapshot_restore_py import register_after_restore  # type: ignore[import-not-found]

        register_after_restore(random.seed)
        register_after_restore(renew_mark)


@contextmanager
def loading_for_good() -> Iterator[None]:
    """What a process loads as it starts is never garbage, and to look through it takes a tenth of the start."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def deferring_models() -> Iterator[None]:
    """The MCP SDK declares some 400 models and a call uses a few. Those declared meanwhile are built on first use."""
    BaseModel.model_config["defer_build"] = not is_ahead()
    try:
        yield
    finally:
        del BaseModel.model_config["defer_build"]


@contextmanager
def doing_without(module: str) -> Iterator[None]:
    """A library that is imported meanwhile takes this optional one for missing. No other thread may be importing."""
    is_loaded = module in sys.modules
    sys.modules.setdefault(module, None)  # type: ignore[arg-type]
    try:
        yield
    finally:
        if not is_loaded:
            del sys.modules[module]
