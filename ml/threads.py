"""Sharing the cores between pools of threads."""

import ctypes
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's own copy of the library, so that it is found)
import torch
from threadpoolctl import ThreadpoolController

_Result = TypeVar("_Result")
_MOST_AT_ONCE = 3  # Each block in progress takes up to a gigabyte.

one_blas_thread = ThreadpoolController().select(internal_api="openblas").wrap(limits=1)
"""A decorator. NumPy's products here are small, and its idle threads spin while torch's wait for a core."""


def side_by_side(work: Callable[[int], _Result], items: Sequence[int]) -> list[_Result]:
    """Most steps of an analysis use one core, so a few run at once, and divide torch's threads between them."""
    threads = torch.get_num_threads()
    if (workers := min(len(items), threads, _MOST_AT_ONCE)) < 2:
        return [work(item) for item in items]

    def start() -> None:
        torch.get_num_threads()  # A thread takes the default at its first such call, which would undo the next line.
        torch.set_num_threads(threads // workers)

    pool = ThreadPoolExecutor(workers, initializer=start)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
        if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
            trim(0)  # Else glibc keeps what the threads have freed, for threads that will never come.
