"""h5py, scipy and hidefix as peers: times each request on stdin, and answers on stdout."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import hidefix
import numpy as np
import scipy.sparse

Request = dict[str, Any]


def timed(request: Request, run: Callable[[], Any]) -> tuple[float, Any]:
    seconds, result = [], None
    for _ in range(request["runs"] + 1):
        result = None
        if "output" in request:
            Path(request["output"]).unlink(missing_ok=True)
        started = time.perf_counter()
        result = run()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds[1:]), result


def fingerprint(matrix: Any) -> float:
    """Changes when a value or its position does."""
    rows, cols = (np.arange(extent) for extent in matrix.shape)
    return float(((rows % 13 + 1.0) @ matrix @ (cols % 7 + 1.0)).real)


def load_dense(path: str) -> Any:
    with h5py.File(path) as file:
        return file["m"][()]


def load_sparse(path: str) -> Any:
    with h5py.File(path) as file:
        group = file["m"]
        matrix = scipy.sparse.csc_array((group["data"][()], group["indices"][()], group["indptr"][()]), shape=group["shape"][()])
    matrix.sort_indices()
    return matrix


def dense_read(request: Request) -> Callable[[], Any]:
    path = request["input"]
    return (lambda: np.asfortranarray(load_dense(path))) if request["other"] else lambda: load_dense(path)


def hidefix_read(request: Request) -> Callable[[], Any]:
    return lambda: hidefix.Index(request["input"]).dataset("m")[()]


def dense_write(request: Request) -> Callable[[], Any]:
    matrix = np.asarray(load_dense(request["input"]), order="F" if request["other"] else "C")
    options = {"shuffle": True, "compression": "gzip", "compression_opts": 4} if request["gzip"] else {}

    def write() -> None:
        with h5py.File(request["output"], "w") as file:
            file.create_dataset("m", data=matrix, **options)

    return write


def sparse_read(request: Request) -> Callable[[], Any]:
    return lambda: load_sparse(request["input"])


def main() -> None:
    tasks = {task.__name__: task for task in (dense_read, hidefix_read, dense_write, sparse_read)}
    for line in sys.stdin:
        request = json.loads(line)
        seconds, result = timed(request, tasks[request["task"]](request))
        print(json.dumps({"seconds": seconds, "fingerprint": None if result is None else fingerprint(result)}), flush=True)


if __name__ == "__main__":
    main()
