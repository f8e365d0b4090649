"""Starting quickly: on Lambda, where that may be ahead of any request, and under `serve`."""

import gc
import os
import random
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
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
    if _is_for_snapshot():
        _after_each_restore(random.seed)
        _after_each_restore(renew_mark)


@contextmanager
def meanwhile(*errands: Callable[[], object]) -> Iterator[None]:
    """They run side by side with the block, which waits for them. What fails is left for whoever needs it to repeat."""
    with ThreadPoolExecutor() as threads:
        for errand in errands:
            threads.submit(errand)
        yield


@contextmanager
def reading_secrets(*reads: Callable[[], object]) -> Iterator[None]:
    """While the block loads code, unless a snapshot would keep them: then they are read after each restore."""

    def read_all() -> None:
        with meanwhile(*reads):
            pass

    if _is_for_snapshot():
        _after_each_restore(read_all)
        yield
    else:
        with meanwhile(*reads):
            yield


def _is_for_snapshot() -> bool:
    return start_type() == "snap-start"


def _after_each_restore(hook: Callable[[], object]) -> None:
    # Part of Lambda's runtime.
    from snapshot_restore_py import register_after_restore  # type: ignore[import-not-found]

    register_after_restore(hook)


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
