"""Opens what tests/formats/to_python.rs wrote, each file with its format's own reader."""

import sys
import warnings
from pathlib import Path

import anndata
import h5py
import loompy
import mat73
import numpy as np
import scanpy
from samples import (
    AWKWARD,
    CELL_NAMES,
    CELLS,
    GENE_IDS,
    GENE_NAMES,
    GENE_TYPES,
    GENES,
    counts,
    numbered,
)
from scipy import sparse
from scipy.io.matlab import matfile_version

STEMS = ["dense", "csr", "csc", "blocks", "dense_blocks"]
COUNTS = counts(GENES, CELLS)


def same(found, expected):
    found = found.toarray() if sparse.issparse(found) else np.asarray(found)
    np.testing.assert_array_equal(found, expected)
    assert found.shape == np.shape(expected)


def check_cells_by_genes(data):
    same(data.X, COUNTS.T)
    same(data.obs_names, CELL_NAMES)
    same(data.var_names, GENE_NAMES)
    same(data.var["gene_ids"], GENE_IDS)
    same(data.var["feature_types"], GENE_TYPES)
    same(data.var["genome"], ["GRCh38"] * GENES)


def check_analysis(data):
    cells, _ = scanpy.pp.calculate_qc_metrics(data, percent_top=None)
    same(cells["total_counts"], COUNTS.sum(axis=0))
    scanpy.pp.pca(data, n_comps=3)
    variances = np.linalg.eigvalsh(np.cov(COUNTS))[::-1][:3]
    np.testing.assert_allclose(data.uns["pca"]["variance"], variances, rtol=1e-4)


def check_anndata(folder):
    for stem in STEMS:
        data = anndata.read_h5ad(folder / f"{stem}.h5ad")
        assert sparse.issparse(data.X) == ("dense" not in stem)
        check_cells_by_genes(data)
        check_analysis(data)
    same(anndata.read_h5ad(folder / "blocks.h5ad", backed="r").X[3:9], COUNTS.T[3:9])

    data = anndata.read_h5ad(folder / "awkward.h5ad")
    same(data.obs_names, AWKWARD)
    same(data.var_names, ["0", "1"])
    assert data.X.dtype == bool

    data = anndata.read_h5ad(folder / "added.h5ad")
    for layer in ["dense", "half", "appended"]:
        same(data.layers[layer], counts(CELLS, GENES))
    # This is what fails where the two index arrays differ in type, or are unsigned.
    same(data.layers["appended"].tocoo(), counts(CELLS, GENES))
    same(data.obsm["X_pca"], counts(CELLS, 3))
    same(data.obsm["filled"], counts(CELLS, 2))
    same(data.varm["loadings"], counts(GENES, 3))
    same(data.obsp["distances"], counts(CELLS, CELLS))
    same(data.varp["links"], counts(GENES, GENES) > 0)
    run = data.uns["run"]
    assert (run["seed"], run["title"]) == (7, "first")
    same(run["steps"], ["filter", "scale"])

    with h5py.File(folder / "elements.h5") as file:
        same(anndata.io.read_elem(file["dense"]), counts(3, 4))
        same(anndata.io.read_elem(file["sparse"]), counts(3, 4))


def check_tenx(folder):
    for stem in STEMS:
        check_cells_by_genes(scanpy.read_10x_h5(folder / f"{stem}.h5", gex_only=False))
    same(scanpy.read_10x_h5(folder / "unnamed.h5").X, counts(4, 3).T)


def check_loom(folder):
    for stem in STEMS:
        with loompy.connect(folder / f"{stem}.loom", "r") as loom:
            same(loom[:, :], COUNTS)
            same(loom.ra["Gene"], GENE_NAMES)
            same(loom.ra["Accession"], GENE_IDS)
            same(loom.ca["CellID"], CELL_NAMES)
            assert loom.attrs["LOOM_SPEC_VERSION"] == "3.0.0"
    with loompy.connect(folder / "awkward.loom", "r") as loom:
        same(loom.ra["Gene"], AWKWARD)
        same(loom[:, :], counts(5, 2) > 0)
    with loompy.connect(folder / "added.loom", "r") as loom:
        same(loom["dense"][:, :], COUNTS)
        same(loom["sparse"][:, :], COUNTS)
        same(loom.col_graphs["knn"], counts(CELLS, CELLS))
        same(loom.row_graphs["links"], counts(GENES, GENES))
        same(loom.ca["embedding"], counts(CELLS, 2))
        same(loom.ca["batch"], numbered("é", CELLS))
        assert loom.attrs["Title"] == "first"


def check_matlab(folder):
    for stem in STEMS:
        variables = mat73.loadmat(folder / f"{stem}.mat")
        assert sparse.issparse(variables["matrix"]) == ("dense" not in stem)
        same(variables["matrix"], COUNTS)
        assert variables["matrix_row_names"] == GENE_NAMES
        assert variables["matrix_row_ids"] == GENE_IDS
        assert variables["matrix_col_names"] == CELL_NAMES
    assert matfile_version(folder / "csr.mat") == (2, 0)

    variables = mat73.loadmat(folder / "awkward.mat")
    assert variables["matrix_row_names"] == AWKWARD
    assert variables["matrix"].dtype == bool

    variables = mat73.loadmat(folder / "added.mat")
    i, j, k = np.indices((2, 3, 4))
    same(variables["cube"], 100 * i + 10 * j + k)
    same(variables["complex"], counts(2, 3) + 0.5j)
    same(variables["flags"], counts(3, 4) > 0)
    same(variables["zeros"], np.zeros((3, 4)))
    same(variables["run"]["vector"], [1, 2, 3])
    assert variables["nothing"] is None
    assert (variables["run"]["seed"], variables["run"]["title"]) == (7.5, "first")
    assert variables["steps"] == ["filter", "scale"]
    assert variables["matrix_row_names"] == GENE_NAMES


warnings.simplefilter("error", anndata.OldFormatWarning)
for check in [check_anndata, check_tenx, check_loom, check_matlab]:
    check(Path(sys.argv[1]))
print("all agree")
