"""scanpy's side of the conversion benchmark, and the Cell Ranger file that both sides read."""

import sys
import time
from collections.abc import Callable

import anndata
import h5py
import numpy as np
import scanpy

GENES = 30_000
ENTRIES_PER_CELL = 2_000
CELLS_AT_ONCE = 500


def make(path: str, entries: str) -> None:
    """Writes counts as Cell Ranger does: its types, chunks and filters, and descending rows."""
    cells, random = max(int(entries) // ENTRIES_PER_CELL, 1), np.random.default_rng(0)
    # As in real data, a few genes are in most cells.
    popularity = random.lognormal(0, 2, GENES).astype("f4")
    with h5py.File(path, "w") as file:
        group = file.create_group("matrix")
        data, indices = (
            group.create_dataset(
                name,
                (cells * ENTRIES_PER_CELL,),
                dtype,
                maxshape=(None,),
                chunks=(80_000,),
                shuffle=True,
                compression="gzip",
            )
            for name, dtype in [("data", "i4"), ("indices", "i8")]
        )
        for first in range(0, cells, CELLS_AT_ONCE):
            shape = (min(CELLS_AT_ONCE, cells - first), GENES)
            keys = random.standard_exponential(shape, "f4") / popularity
            rows = np.sort(keys.argpartition(ENTRIES_PER_CELL)[:, :ENTRIES_PER_CELL])[:, ::-1]
            span = slice(first * ENTRIES_PER_CELL, first * ENTRIES_PER_CELL + rows.size)
            indices[span], data[span] = rows.ravel(), random.geometric(0.55, rows.size)
        group["indptr"] = np.arange(cells + 1) * ENTRIES_PER_CELL
        group["shape"] = np.array([GENES, cells], "i4")
        group["barcodes"] = np.array([f"{cell:016}-1" for cell in range(cells)], "S")
        for key, form in [
            ("name", "GENE{}"),
            ("id", "ENSG{:011}"),
            ("feature_type", "Gene Expression"),
            ("genome", "GRCh38"),
        ]:
            group[f"features/{key}"] = np.array([form.format(gene) for gene in range(GENES)], "S")


def convert(source: str, target: str) -> None:
    started = time.perf_counter()
    scanpy.read_10x_h5(source).write_h5ad(target, compression="gzip")
    print(time.perf_counter() - started)


def compare(ours: str, turned: str, theirs: str) -> None:
    found, expected = anndata.read_h5ad(ours), anndata.read_h5ad(theirs)
    expected.X.sort_indices()
    for own, other in [(found.X, expected.X), (anndata.read_h5ad(turned).X, expected.X.T.tocsr())]:
        for part in ["data", "indices", "indptr"]:
            assert np.array_equal(getattr(own, part), getattr(other, part))
    assert list(found.obs_names) == list(expected.obs_names)
    assert found.var.astype(str).equals(expected.var.astype(str)[found.var.columns])
    assert set(found.var.columns) == set(expected.var.columns)


if __name__ == "__main__":
    tasks: dict[str, Callable[..., None]] = {"make": make, "convert": convert, "compare": compare}
    tasks[sys.argv[1]](*sys.argv[2:])
