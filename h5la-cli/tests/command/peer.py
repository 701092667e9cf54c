"""The Python side of the command's tests, run in the test's folder."""

import sys

import anndata
import h5py
import loompy
import numpy as np
from scipy import sparse


def write():
    """Makes files of 4 genes and 6 cells with anndata and loompy."""
    counts = (np.arange(24).reshape(4, 6) % 5).astype("f4")
    genes, ids, cells = (
        np.array([f"{prefix}{index}" for index in range(count)])
        for prefix, count in [("gene", 4), ("ENS", 4), ("cell", 6)]
    )
    for name, kind in [("csr", sparse.csr_matrix), ("csc", sparse.csc_matrix), ("dense", np.array)]:
        data = anndata.AnnData(kind(counts.T), layers={"raw": counts.T}, uns={"title": "a test"})
        data.obs_names, data.var_names = cells, genes
        data.var["gene_ids"], data.obs["batch"] = ids, list("aabbcc")
        data.obsm["X_pca"] = np.ones((6, 2))
        data.write_h5ad(f"{name}.h5ad")
    rows, columns = {"Gene": genes, "Accession": ids}, {"CellID": cells, "batch": np.arange(6)}
    loompy.create("a.loom", {"": counts, "raw": counts}, rows, columns)


def from_anndata(data):
    labels = [data.var[key] for key in ["gene_ids", "feature_types", "genome"]]
    return data.X.T, data.obs_names, data.var_names, *labels


def read(path):
    """Genes by cells, the cells' names, and the genes' names, ids, types and genomes."""
    keys = ["col_names", "row_names", "row_ids", "row_types", "row_genomes"]
    match path.rsplit(".")[-1]:
        case "h5":
            import scanpy

            return from_anndata(scanpy.read_10x_h5(path, gex_only=False))
        case "h5ad":
            data = anndata.read_h5ad(path)
            assert sparse.issparse(data.X)
            data.X.tocoo()
            return from_anndata(data)
        case "loom":
            with loompy.connect(path, "r") as loom:
                labels = [loom.ra[key] for key in ["Gene", "Accession", "feature_types", "genome"]]
                return loom[:, :], loom.ca["CellID"], *labels
        case "mat":
            import mat73

            variables = mat73.loadmat(path)
            return variables["matrix"], *(variables[f"matrix_{key}"] for key in keys)
        case "h5la":
            with h5py.File(path) as file:
                data, indices, indptr, shape = (
                    file["matrix"][key][()] for key in ["data", "indices", "indptr", "shape"]
                )
                labels = [file[f"matrix_{key}"].asstr()[()] for key in keys]
                return sparse.csc_matrix((data, indices, indptr), shape), *labels


def agree(source, *converted):
    """Each file, in its own tool, has the values and labels that scanpy finds in the source."""
    values, *labels = read(source)
    assert values.nnz > 0
    for path in converted:
        found, *found_labels = read(path)
        assert np.array_equal(sparse.csc_matrix(found).toarray(), values.toarray()), path
        assert list(map(list, found_labels)) == list(map(list, labels)), path


if __name__ == "__main__":
    {"write": write, "agree": agree}[sys.argv[1]](*sys.argv[2:])
