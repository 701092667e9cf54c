"""Saves the files that tests/formats/from_python.rs reads.

anndata and loompy write their own formats. The rest follow each format's description, with h5py.
"""

import sys
from pathlib import Path

import anndata
import h5py
import loompy
import numpy as np
import pandas as pd
from samples import (
    AWKWARD,
    CELL_NAMES,
    CELLS,
    GENE_IDS,
    GENE_NAMES,
    GENE_TYPES,
    GENES,
    counts,
)
from scipy import sparse

COUNTS = counts(GENES, CELLS)
KINDS = ["T", "B", None] * (CELLS // 3)


def cells_by_genes():
    obs = pd.DataFrame(index=pd.Index(CELL_NAMES, name="barcode"))
    obs["kind"] = pd.Categorical(KINDS)
    obs["cluster"] = pd.Categorical([7, 8, 9] * (CELLS // 3))
    obs["depth"] = pd.array([1, None, 3] * (CELLS // 3), dtype="Int64")
    obs["passed"] = pd.array([True, False, None] * (CELLS // 3), dtype="boolean")
    obs["note"] = pd.array(KINDS, dtype="string")
    obs["share"] = np.arange(CELLS, dtype="f4") / 4
    obs["size"] = np.arange(CELLS, dtype="u8")
    obs["hash"] = pd.array([2**64 - 1, None, 1] * (CELLS // 3), dtype="UInt64")
    var = pd.DataFrame({"gene_ids": GENE_IDS}, index=GENE_NAMES)
    var["feature_types"] = pd.Categorical(GENE_TYPES)
    var["genome"] = "GRCh38"
    data = anndata.AnnData(sparse.csr_matrix(COUNTS.T.astype("f4")), obs, var)
    data.layers["dense"] = counts(CELLS, GENES)
    data.layers["csc"] = sparse.csc_array(counts(CELLS, GENES))
    data.obsm["X_pca"] = counts(CELLS, 3).astype("f4")
    data.obsm["frame"] = obs[["share"]]
    data.varm["loadings"] = sparse.csr_matrix(counts(GENES, 3))
    data.obsp["distances"] = sparse.csr_matrix(counts(CELLS, CELLS))
    data.uns["title"] = "first"
    data.uns["nothing"] = None
    data.raw = data
    return data


def save_anndata(folder):
    anndata.settings.allow_write_nullable_strings = True
    data = cells_by_genes()
    data.write_h5ad(
        folder / "anndata.h5ad", compression="gzip", convert_strings_to_categoricals=False
    )
    with h5py.File(folder / "mudata.h5mu", "w", userblock_size=512) as file:
        file.attrs["encoding-type"] = "MuData"
        for frame in ["obs", "var"]:
            anndata.io.write_elem(file, frame, getattr(data, frame)[[]])
        anndata.io.write_elem(file, "obsm/X_joint", counts(CELLS, 2))
        anndata.io.write_elem(file, "mod/rna", data)
        protein = anndata.AnnData(counts(CELLS, 2).astype("f4"))
        protein.var_names = pd.Index(["CD3", "CD19"], dtype="string")
        anndata.io.write_elem(file, "mod/protein", protein)


def save_arrays(parent, name, matrix, names=("data", "indices", "indptr")):
    group = parent.create_group(name)
    for key, array in zip(names, [matrix.data, matrix.indices, matrix.indptr], strict=True):
        group[key] = array
    return group


def save_h5sparse(parent, name, matrix):
    group = save_arrays(parent, name, matrix)
    group.attrs.update(h5sparse_format=matrix.format, h5sparse_shape=matrix.shape)


def save_old_anndata(folder):
    with h5py.File(folder / "anndata_0.6.h5ad", "w") as file:
        file["X"] = COUNTS.T
        rows = list(zip(CELL_NAMES, [1, 0, -1] * (CELLS // 3), strict=True))
        file["obs"] = np.array(rows, dtype=[("index", h5py.string_dtype()), ("kind", "i1")])
        file["uns/kind_categories"] = np.array(["B", "T"], dtype="S")
        file["var"] = np.array(GENE_NAMES, dtype=[("index", "S8")])
        file["raw.var"] = np.array([(5,), (6,)], dtype=[("index", "i8")])
        save_h5sparse(file, "raw.X", sparse.csr_matrix(counts(CELLS, 2)))
        obsm = np.zeros(CELLS, dtype=[("X_pca", "f4", 3), ("X_umap", "f8", 2)])
        obsm["X_pca"], obsm["X_umap"] = counts(CELLS, 3), counts(CELLS, 2)
        file["obsm"] = obsm
    with h5py.File(folder / "h5sparse.h5", "w") as file:
        save_h5sparse(file, "square", sparse.csc_matrix(counts(4, 4)))


def save_loom(folder):
    genes = {"Gene": np.array(GENE_NAMES), "Accession": np.array(GENE_IDS)}
    cells = {
        "CellID": np.array(CELL_NAMES),
        "note": np.array([AWKWARD[0], AWKWARD[4], ""] * (CELLS // 3)),
        "embedding": counts(CELLS, 2).astype("f4"),
    }
    layers = {"": COUNTS.astype("f4"), "spliced": 2 * COUNTS.astype("u2")}
    loompy.create(str(folder / "loompy.loom"), layers, genes, cells)
    with loompy.connect(folder / "loompy.loom") as loom:
        loom.col_graphs["knn"] = sparse.coo_matrix(counts(CELLS, CELLS).astype("f8"))
        loom.row_graphs["links"] = sparse.coo_matrix(counts(GENES, GENES).astype("f4"))

    # As early R packages wrote it: no version, and graphs in floats that count from 1.
    with h5py.File(folder / "from_r.loom", "w") as file:
        file["matrix"] = counts(3, 4)
        file["row_attrs/gene_names"] = np.array(["Zo&#235;", "b", "c"], dtype="S")
        file["col_attrs/nested/x"] = [1, 2, 3, 4]
        edges = sparse.coo_matrix(counts(4, 4).astype("f8"))
        for key, array in {"a": edges.row + 1.0, "b": edges.col + 1.0, "w": edges.data}.items():
            file[f"col_graphs/knn/{key}"] = array


def save_seurat(folder):
    with h5py.File(folder / "seurat.h5seurat", "w") as file:
        file.attrs["active.assay"] = ["RNA"]
        file["cell.names"] = CELL_NAMES
        file["assays/RNA/features"] = GENE_NAMES
        for name, matrix in [("assays/RNA/counts", COUNTS), ("graphs/nn", counts(CELLS, CELLS))]:
            group = save_arrays(file, name, sparse.csc_matrix(matrix.astype("f8")))
            group.attrs["dims"] = np.array(matrix.shape, dtype="i4")
        save_arrays(file, "assays/RNA/data", sparse.csc_matrix(COUNTS))
        file["assays/RNA/scale.data"] = counts(2, CELLS).T
        file["assays/RNA/scaled.features"] = GENE_NAMES[3:5]
        file["reductions/pca/cell.embeddings"] = counts(CELLS, 3).T
        file["meta.data/_index"] = CELL_NAMES
        file["meta.data/kind/levels"] = ["B", "T"]
        file["meta.data/kind/values"] = np.array([2, 1, -(2**31)] * (CELLS // 3), dtype="i4")


def save_tenx_and_biom(folder):
    with h5py.File(folder / "cell_ranger_2.h5", "w") as file:
        group = save_arrays(file, "GRCh38", sparse.csc_matrix(COUNTS))
        group["shape"] = COUNTS.shape
        for key, names in {
            "genes": GENE_IDS,
            "gene_names": GENE_NAMES,
            "barcodes": CELL_NAMES,
        }.items():
            group[key] = np.array(names, dtype="S256")
    with h5py.File(folder / "table.biom", "w") as file:
        file.attrs.update({"format-version": [2, 1], "shape": [3, 3]})
        save_arrays(file, "observation/matrix", sparse.csr_matrix(counts(3, 3)))
        save_arrays(file, "sample/matrix", sparse.csc_matrix(counts(3, 3)))
        file["observation/ids"], file["sample/ids"] = GENE_NAMES[:3], CELL_NAMES[:3]
        file["observation/metadata/taxonomy"] = [["k__A", "p__B"], ["k__A", ""], ["", ""]]


def save_by_hand(folder):
    with h5py.File(folder / "by_hand.h5", "w") as file:
        group = save_arrays(file, "cells", sparse.csr_matrix(counts(CELLS, GENES)))
        group.attrs["shape"], group["barcodes"] = (CELLS, GENES), CELL_NAMES
        group = save_arrays(file, "like_npz", sparse.csr_matrix(counts(4, 4)))
        group["shape"], group["format"], group.attrs["dims"] = (4, 4), b"csr", ["from", "to"]
        file["ragged/indptr"], file["ragged/values"] = [0, 2], [1.5, 2.5]
        inner = [("count", "u1"), ("note", h5py.string_dtype()), ("pair", "i2", 2)]
        rows = [
            (0.5, "x", (7, "é", (1, 2))),
            (1.5, "y", (8, "b", (3, 4))),
            (2.5, "z", (9, "", (5, 6))),
        ]
        file["table"] = np.array(rows, dtype=[("a/b", ">f4"), ("label", "S3"), ("inner", inner)])
    with h5py.File(folder / "latin_1.h5", "w") as file:
        file["café".encode("latin-1")] = [1, 2]


def begin_with(path, text):
    with path.open("r+b") as file:
        file.write(text)


def save_matlab(folder):
    def variable(node, kind, **attributes):
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        node.attrs.update({f"MATLAB_{key}": value for key, value in attributes.items()})
        return node

    with h5py.File(folder / "matlab.mat", "w", userblock_size=512) as file:

        def dense(name, values, kind, **attributes):
            return variable(
                file.create_dataset(name, data=np.asarray(values).T), kind, **attributes
            )

        def text(name, *rows):
            return dense(
                name, [np.frombuffer(row.encode("utf-16-le"), "u2") for row in rows], "char"
            )

        def csc(name, rows, **arrays):
            group = variable(file.create_group(name), "double", sparse=np.uint64(rows))
            for key, array in arrays.items():
                group[key] = np.array(array, dtype="f8" if key == "data" else "u8")

        csc("no_entries", 4, jc=[0] * 6)
        csc("spare", 3, jc=[0, 1, 2], ir=[2, 0, 0, 99], data=[5, 6, 7, 8])
        csc("lost_entries", 3, jc=[0, 1, 2])
        for kind, part in [("double", "f8"), ("int16", "i2")]:
            pairs = np.array([[(1, -2), (3, 4)]], dtype=[("real", part), ("imag", part)])
            dense(f"complex_{kind}", pairs, kind)
        dense("flags", np.array([[1, 0, 1]], dtype="u1"), "logical", int_decode=1)
        dense("bad_flags", np.array([[1, 7]], dtype="u1"), "logical", int_decode=1)
        dense("scalar", [[2.5]], "double")
        dense("empty", np.array([0, 10], dtype="u8"), "single", empty=1)
        dense("not_empty", np.array([2, 2], dtype="u8"), "double", empty=1)
        dense(
            "object", np.array([[0xDD000000, 2, 1, 1, 1, 1]], dtype="u4"), "string", object_decode=3
        )
        text("word", "Zoë 🙂")
        text("lines", "ab", "cd")
        cells = [text("#refs#/a", "one").ref, dense("#refs#/b", [[1.0]], "double").ref]
        dense("mixed_cells", np.array([cells], dtype=h5py.ref_dtype), "cell")
        fields = np.empty(1, dtype=h5py.vlen_dtype(np.dtype("S1")))
        fields[0] = np.array(list("inner"), dtype="S1")
        variable(file.create_group("record"), "struct", fields=fields)
        dense("record/inner", counts(2, 3).astype("f8"), "double")
    begin_with(folder / "matlab.mat", b"MATLAB 7.3 MAT-file")


def save_octave(folder):
    with h5py.File(folder / "octave.h5", "w") as file:

        def variable(name, kind):
            group = file.create_group(name)
            group.attrs["OCTAVE_NEW_FORMAT"] = np.uint8(1)
            group["type"] = np.bytes_(kind)
            return group

        variable("record", "scalar struct")
        variable("record/value/dense", "matrix")["value"] = counts(2, 3).T
        variable("text", "string")["value"] = np.array([[104], [105]], dtype="i1")
        variable("empty", "int8 matrix")["value"] = [0, 2]
        file["empty"].attrs["OCTAVE_EMPTY_MATRIX"] = np.uint8(1)
        matrix = sparse.csc_matrix(counts(4, 5))
        arrays = {"cidx": matrix.indptr, "ridx": matrix.indices, "data": matrix.data}
        for name, compression in [("sparse", None), ("repacked", "gzip")]:
            value = variable(name, "sparse matrix").create_group("value")
            value["nr"], value["nc"], value["nz"] = 4, 5, matrix.nnz
            for key, array in arrays.items():
                value.create_dataset(key, data=array[:, None], compression=compression)


def save_julia(folder):
    for name, header, end in [
        ("julia.jld", b"Julia data file (HDF5), version 0.1.3", "_"),
        ("julia.jld2", b"HDF5-based Julia Data Format, version 0.1.1", ""),
    ]:
        with h5py.File(folder / name, "w", userblock_size=512) as file:
            file["dense"] = counts(2, 3).T
            file["complex"] = np.array([(1, -2)], dtype=[(f"re{end}", "f8"), (f"im{end}", "f8")])
            file.create_dataset("empty", data=h5py.Empty("f8")).attrs["dims"] = [0, 3]
            matrix = sparse.csc_matrix(counts(4, 5))
            arrays = {
                "colptr": matrix.indptr + 1,
                "rowval": matrix.indices + 1,
                "nzval": matrix.data,
            }
            references = [
                file.create_dataset(f"_refs/{key}", data=array).ref for key, array in arrays.items()
            ]
            fields = [(key + end, "i8") for key in "mn"] + [
                (key + end, h5py.ref_dtype) for key in arrays
            ]
            file["sparse"] = np.array((4, 5, *references), dtype=fields)
        begin_with(folder / name, header)


for save in [
    save_anndata,
    save_old_anndata,
    save_loom,
    save_seurat,
    save_tenx_and_biom,
    save_by_hand,
    save_matlab,
    save_octave,
    save_julia,
]:
    save(Path(sys.argv[1]))
