"""The Python side of the comparison: answers calls from the Rust side, one JSON line each."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """Return the seconds that `work` takes, and its result."""
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def serve(*functions: Callable[..., tuple[float, Any]]) -> None:
    """Answer calls to `functions`, each of which returns its seconds and its answer."""
    by_name = {function.__name__: function for function in functions}
    # What a peer prints must not be taken for a reply.
    replies, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        name, arguments = json.loads(line)
        reply = by_name[name](**arguments)
        print(json.dumps(reply, default=lambda array: array.tolist()), file=replies, flush=True)
