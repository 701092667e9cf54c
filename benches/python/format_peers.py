"""scanpy, anndata and loompy as peers. They also write the inputs, so that these are typical."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anndata
import h5py
import loompy
import numpy as np
import scanpy
import scipy.sparse
from peers import fingerprint, timed

GENES = 20_000
DRAWS_PER_CELL = 2_500


def counts(cells: int) -> Any:
    """Genes by cells. A few genes take most of the counts, as in an experiment."""
    rng = np.random.default_rng(0)
    shares = rng.lognormal(sigma=2.0, size=GENES)
    genes = rng.choice(GENES, size=cells * DRAWS_PER_CELL, p=shares / shares.sum())
    pointers = np.arange(cells + 1) * DRAWS_PER_CELL
    matrix = scipy.sparse.csc_matrix(
        (np.ones(len(genes), "i4"), genes, pointers), shape=(GENES, cells)
    )
    matrix.sum_duplicates()
    return matrix


def names(prefix: str, count: int) -> Any:
    return np.array([f"{prefix}{index:011}" for index in range(count)])


def save_cell_ranger(path: Path) -> None:
    matrix = counts(20_000)
    # Cell Ranger 3 lists the rows of each column in descending order.
    columns = np.repeat(np.arange(matrix.shape[1]), np.diff(matrix.indptr))
    order = (matrix.indptr[:-1] + matrix.indptr[1:] - 1)[columns] - np.arange(matrix.nnz)
    arrays = {
        "data": matrix.data[order],
        "indices": matrix.indices[order].astype("i8"),
        "indptr": matrix.indptr.astype("i8"),
        "shape": np.array(matrix.shape, "i4"),
        "barcodes": names("cell", matrix.shape[1]).astype("S"),
        "features/id": names("ENSG", GENES).astype("S"),
        "features/name": names("gene", GENES).astype("S"),
        "features/feature_type": np.full(GENES, b"Gene Expression"),
    }
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            options = {
                "chunks": (80_000,),
                "maxshape": (None,),
                "shuffle": True,
                "compression": "gzip",
            }
            file.create_dataset(f"matrix/{name}", data=array, **options)


def save_anndata(path: Path) -> None:
    data = anndata.AnnData(counts(20_000).T.astype("f4"))
    data.obs_names, data.var_names = names("cell", data.n_obs), names("gene", GENES)
    data.write_h5ad(path, compression="gzip")


def save_loom(path: Path) -> None:
    matrix = counts(6_400).astype("f4")
    loompy.create(
        str(path),
        matrix.toarray(),
        {"Gene": names("gene", GENES)},
        {"CellID": names("cell", matrix.shape[1])},
    )


def load_loom(path: Path) -> Any:
    with loompy.connect(path, "r") as loom:
        return loom.sparse(), loom.ra["Gene"], loom.ca["CellID"]


# How each tool saves a file, loads it, and shows the stored matrix in what it has loaded.
TOOLS: dict[str, tuple[Callable[[Path], None], Callable[[Path], Any], Callable[[Any], Any]]] = {
    "scanpy": (save_cell_ranger, scanpy.read_10x_h5, lambda data: data.X.T),
    "anndata": (save_anndata, anndata.read_h5ad, lambda data: data.X),
    "loompy": (save_loom, load_loom, lambda loaded: loaded[0].tocsr()),
}


def answer(request: dict[str, Any]) -> dict[str, float]:
    (save, load, matrix_of), path = TOOLS[request["tool"]], Path(request["input"])
    if not path.exists():
        save(partial := path.with_stem("partial"))
        partial.rename(path)
    seconds, loaded = timed(request, lambda: load(path))
    return {"seconds": seconds, "fingerprint": fingerprint(matrix_of(loaded))}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)
