"""The processes that `torchrun` starts. Without it, the team is this process alone."""

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from importlib import import_module
from typing import TypeVar

import torch
from torch import distributed

_Item = TypeVar("_Item")


def size() -> int:
    return distributed.get_world_size() if distributed.is_available() and distributed.is_initialized() else 1


def rank() -> int:
    return distributed.get_rank() if size() > 1 else 0


def agreed(value: float) -> float:
    """The greatest of the members' values. It waits for all of them."""
    if size() == 1:
        return value
    shared = torch.tensor(value, dtype=torch.float64)
    distributed.all_reduce(shared, distributed.ReduceOp.MAX)
    return float(shared)


def shared_out(items: Sequence[_Item]) -> Iterator[_Item]:
    """This member's part of `items`. The loop ends when every member's has."""
    yield from items[rank() :: size()]
    agreed(0)


@contextmanager
def joined(device: torch.device) -> Iterator[None]:
    """Within it, `cuda` means this member's own GPU."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield
        return
    if device.type == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    # The group must be freed at the end: its threads can abort the process if they run on while Python exits.
    import_module("torch._dynamo")  # Optimisers import this, and parts of it keep hold of a group that exists by then.
    with_gpus = device.type == "cuda" and distributed.is_nccl_available()
    distributed.init_process_group("cpu:gloo,cuda:nccl" if with_gpus else "gloo", timeout=timedelta(hours=6))
    try:
        yield
    finally:
        gc.collect()
        distributed.destroy_process_group()
