"""The files for `look.rs`, and what a Python user does in place of `h5la ls`, `check` and `show`.

Each of those imports only what it needs, and gives a phrase that the command must print too.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import h5py
import numpy as np


def make_dense(path: str, values: str) -> None:
    with h5py.File(path, "w") as file:
        file["X"] = np.random.default_rng(0).random((int(values) // 1000, 1000))


def make_many(path: str, count: str) -> None:
    with h5py.File(path, "w") as file:
        file["X"] = np.eye(3)
        for number in range(1, int(count)):
            file[f"run{number // 100}/step{number}"] = np.eye(3)


def make_layers(path: str, count: str) -> None:
    import anndata
    import pandas as pd
    import scipy.sparse

    matrix = scipy.sparse.random(1000, 200, 0.05, "csr", "f4", 0)
    columns = {f"score{number}": np.arange(1000.0) for number in range(int(count))}
    anndata.AnnData(
        matrix,
        obs=pd.DataFrame(columns, index=[f"cell{cell}" for cell in range(1000)]),
        layers={f"layer{number}": matrix for number in range(int(count))},
    ).write_h5ad(path)


def datasets(file: h5py.File, visit: Callable[[h5py.Dataset], object]) -> None:
    def visit_item(_: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset):
            visit(item)

    file.visititems(visit_item)


def ls(path: str) -> str:
    lines = []
    with h5py.File(path) as file:
        datasets(
            file,
            lambda item: lines.append(
                f"{item.name} {item.shape} {item.dtype} {item.compression} "
                f"{item.id.get_storage_size()}"
            ),
        )
    return lines[0].split()[0].split("/")[1]


def check(path: str) -> str:
    """Only reads everything, and so finds less than the command does."""
    with h5py.File(path) as file:
        datasets(file, lambda item: item[()])
    return "no faults"


def show(path: str) -> str:
    """Reads the matrix, but gives only its figures: no corners, names or picture."""
    with h5py.File(path) as file:
        matrix = file["matrix" if "matrix" in file else "X"]
        if isinstance(matrix, h5py.Dataset):
            values = matrix[()]
        else:
            values, _, _ = (matrix[name][()] for name in ["data", "indices", "indptr"])
    figures = values.min(), values.max(), values.sum(), np.count_nonzero(values)
    return f"non-zero {figures[-1]:,} "


def main(task: str, *arguments: str) -> None:
    makers = {maker.__name__: maker for maker in (make_dense, make_many, make_layers)}
    if task in makers:
        return makers[task](*arguments)
    started = time.perf_counter()
    phrase = {"ls": ls, "check": check, "show": show}[task](*arguments)
    print(time.perf_counter() - started, phrase, sep="\t")


if __name__ == "__main__":
    main(*sys.argv[1:])
