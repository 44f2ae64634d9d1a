"""Where the scans of a folder are labelled: in this process, in several, or on a Dask cluster."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any, TypeVar

from annotator.model.errors import CorepaintError, one_line

_Result = TypeVar("_Result")


def each_result(
    function: Callable[..., _Result], tasks: list[tuple[Any, ...]], jobs: int, scheduler: str | None
) -> Iterator[Callable[[], _Result]]:
    """For each task in turn, a call that waits for its result, or raises what it raised."""
    if scheduler:
        with _cluster(scheduler) as client:
            yield from [client.submit(function, *task, pure=False).result for task in tasks]
    elif (jobs := min(jobs, len(tasks))) > 1:
        threads = max((os.cpu_count() or 1) // jobs, 1)
        pool = ProcessPoolExecutor(jobs, get_context("spawn"), _use_threads, (threads,))
        try:
            yield from [pool.submit(function, *task).result for task in tasks]
        finally:
            pool.shutdown(cancel_futures=True)
    else:
        for task in tasks:
            yield partial(function, *task)


def _use_threads(count: int) -> None:
    """In time, since a worker imports torch only with its first scan."""
    os.environ["OMP_NUM_THREADS"] = str(count)


def _cluster(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise CorepaintError("--scheduler needs Dask: install Corepaint with its `cluster` extra") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CorepaintError(f"{address}: no Dask scheduler answers there: {one_line(error)}") from None
