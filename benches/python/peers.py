"""h5py, scipy and hidefix as peers: times each request on stdin, and answers on stdout."""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import hidefix
import numpy as np
import scipy.sparse

Request = dict[str, Any]


def timed(request: Request, run: Callable[[], Any]) -> tuple[float, Any]:
    seconds: list[float] = []
    result, first = None, time.perf_counter()
    while len(seconds) <= request["runs"] or time.perf_counter() - first < request["seconds"]:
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
        matrix = scipy.sparse.csc_array(
            (group["data"][()], group["indices"][()], group["indptr"][()]), shape=group["shape"][()]
        )
    matrix.sort_indices()
    return matrix


def dense_read(request: Request) -> Callable[[], Any]:
    path = request["input"]
    return (
        (lambda: np.asfortranarray(load_dense(path)))
        if request["other"]
        else lambda: load_dense(path)
    )


def hidefix_read(request: Request) -> Callable[[], Any]:
    return lambda: hidefix.Index(request["input"]).dataset("m")[()]


def dense_write(request: Request) -> Callable[[], Any]:
    matrix = np.asarray(load_dense(request["input"]), order="F" if request["other"] else "C")
    options = (
        {"shuffle": True, "compression": "gzip", "compression_opts": 4} if request["gzip"] else {}
    )

    def write() -> None:
        with h5py.File(request["output"], "w") as file:
            file.create_dataset("m", data=matrix, **options)

    return write


def sparse_read(request: Request) -> Callable[[], Any]:
    return lambda: load_sparse(request["input"])


def stored_read(request: Request) -> Callable[[], Any]:
    """Stores the input again as the request says, for both sides to read."""
    path, matrix = request["input"], load_dense(request["input"])
    options: dict[str, Any] = {
        "f32": {"dtype": "f4"},
        "big-endian": {"dtype": ">f8"},
        "plain chunks": {"chunks": True},
        "gzip 64 x 64": {"chunks": (64, 64), "compression": "gzip"},
        "lzf": {"shuffle": True, "compression": "lzf"},
        "zstd": {"shuffle": True, **hdf5plugin.Zstd()},
        "lz4": {"shuffle": True, **hdf5plugin.LZ4()},
        "blosc": hdf5plugin.Blosc(),
    }
    with h5py.File(path, "w") as file:
        file.create_dataset("m", data=matrix, **options[request["storage"]])
    os.sync()
    return lambda: load_dense(path).astype("=f8", copy=False)


def select(request: Request) -> Callable[[], Any]:
    def read() -> Any:
        with h5py.File(request["input"]) as file:
            return file["m"][:, request["list"]] if request["axis"] else file["m"][request["list"]]

    return read


def write_blocks(request: Request) -> Callable[[], Any]:
    matrix = load_dense(request["input"])
    options = (
        {"shuffle": True, "compression": "gzip", "compression_opts": 1} if request["gzip"] else {}
    )

    def write() -> None:
        with h5py.File(request["output"], "w") as file:
            dataset = file.create_dataset("m", matrix.shape, matrix.dtype, **options)
            for row in range(0, len(matrix), 50):
                dataset[row : row + 50] = matrix[row : row + 50]

    return write


def read_blocks(request: Request) -> Callable[[], Any]:
    def read() -> Any:
        with h5py.File(request["input"]) as file:
            dataset = file["m"]
            for row in range(0, len(dataset), 50):
                block = dataset[row : row + 50]
            return block

    return read


def sparse_write(request: Request) -> Callable[[], Any]:
    matrix = load_sparse(request["input"]).asformat(request["form"])
    if request["form"] == "coo":
        order = np.random.default_rng(0).permutation(matrix.nnz)
        matrix = scipy.sparse.coo_array(
            (matrix.data[order], (matrix.row[order], matrix.col[order])), matrix.shape
        )

    def write() -> None:
        csc = matrix.tocsc()
        with h5py.File(request["output"], "w") as file:
            file.update(data=csc.data, indices=csc.indices, indptr=csc.indptr, shape=csc.shape)

    return write


def sparse_as(request: Request) -> Callable[[], Any]:
    path = request["input"]

    def half() -> Any:
        matrix = load_sparse(path)
        return matrix[: matrix.shape[0] // 2]

    def listed() -> Any:
        matrix = load_sparse(path)
        part = matrix[:, chosen] if request["axis"] else matrix[chosen]
        part.sort_indices()
        return part

    def summed() -> Any:
        matrix = load_sparse(path)
        matrix.sum_duplicates()
        return matrix

    def blocks() -> Any:
        matrix = load_sparse(path).tocsr()
        for row in range(0, matrix.shape[0], request["rows"]):
            block = matrix[row : row + request["rows"]]
        return block

    chosen = np.array(request.get("list", []))
    return {
        "list": listed,
        "summed": summed,
        "blocks": blocks,
        "csc": lambda: load_sparse(path),
        "csr": lambda: load_sparse(path).tocsr(),
        "dense": lambda: load_sparse(path).toarray(order="C"),
        "half": half,
        "from dense": lambda: scipy.sparse.csr_array(load_dense(path)),
    }[request["form"]]


def graph_read(request: Request) -> Callable[[], Any]:
    chosen = None if request["list"] is None else np.array(request["list"])

    def read() -> Any:
        with h5py.File(request["input"]) as file:
            rows, columns, weights = (file["col_graphs/m"][name][()] for name in "abw")
        matrix = scipy.sparse.csc_array((weights, (rows, columns)), (request["side"],) * 2)
        return matrix if chosen is None else matrix[:, chosen]

    return read


DENSE_TASKS = (
    dense_read,
    hidefix_read,
    dense_write,
    stored_read,
    select,
    write_blocks,
    read_blocks,
)
SPARSE_TASKS = (sparse_read, sparse_write, sparse_as, graph_read)


def main() -> None:
    tasks = {task.__name__: task for task in DENSE_TASKS + SPARSE_TASKS}
    for line in sys.stdin:
        request = json.loads(line)
        seconds, result = timed(request, tasks[request["task"]](request))
        print(
            json.dumps(
                {"seconds": seconds, "fingerprint": None if result is None else fingerprint(result)}
            ),
            flush=True,
        )


if __name__ == "__main__":
    main()
