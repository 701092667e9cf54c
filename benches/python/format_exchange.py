"""Saves and loads each format as a Python user would: with its own tool, or else with h5py."""

import json
import sys
from collections.abc import Callable
from typing import Any

import anndata
import h5py
import loompy
import mat73
import numpy as np
import scanpy
from format_peers import load_loom
from peers import Request, fingerprint, timed


def save_anndata(path: str, data: anndata.AnnData, gzip: int | None) -> None:
    data.write_h5ad(path, compression="gzip" if gzip else None, compression_opts=gzip)


def save_tenx(path: str, data: anndata.AnnData, gzip: int | None) -> None:
    genes = data.obs_names.to_numpy("S")
    arrays = {
        "data": data.X.data,
        "indices": data.X.indices.astype("i8"),
        "indptr": data.X.indptr.astype("i8"),
        "shape": np.array(data.shape, "i4"),
        "barcodes": data.var_names.to_numpy("S"),
        "features/id": genes,
        "features/name": genes,
        "features/feature_type": np.full(len(genes), b"Gene Expression"),
    }
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file.create_dataset(f"matrix/{name}", data=array, shuffle=True, compression=gzip)


def save_loom(path: str, data: anndata.AnnData, _gzip: int | None) -> None:
    loompy.create(
        path, data.X, {"Gene": data.obs_names.to_numpy()}, {"CellID": data.var_names.to_numpy()}
    )


def save_matlab(path: str, data: anndata.AnnData, _gzip: int | None) -> None:
    def variable(node: Any, kind: str, **marks: Any) -> Any:
        for key, value in {"class": np.bytes_(kind), **marks}.items():
            node.attrs[f"MATLAB_{key}"] = value
        return node

    def cell(name: str) -> Any:
        units = np.frombuffer(name.encode("utf-16-le"), "u2")[:, None]
        return variable(cells.create_dataset(name, data=units), "char", int_decode=np.int32(2)).ref

    with h5py.File(path, "w", userblock_size=512) as file:
        group = variable(file.create_group("matrix"), "double", sparse=np.uint64(data.n_obs))
        group["data"] = data.X.data.astype("f8")
        group["ir"], group["jc"] = data.X.indices.astype("u8"), data.X.indptr.astype("u8")
        cells = file.create_group("#refs#")
        for axis, names in [("row", data.obs_names), ("col", data.var_names)]:
            references = np.array([[cell(name)] for name in names], h5py.ref_dtype)
            variable(file.create_dataset(f"matrix_{axis}_names", data=references), "cell")
    with open(path, "r+b") as header:
        header.write(b"MATLAB 7.3 MAT-file")


Save = Callable[[str, anndata.AnnData, int | None], None]

# How each format is saved and loaded, and where the stored matrix is in what has been loaded.
FORMATS: dict[str, tuple[Save, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "AnnData": (save_anndata, anndata.read_h5ad, lambda data: data.X),
    "10x": (save_tenx, scanpy.read_10x_h5, lambda data: data.X.T),
    "Loom": (save_loom, load_loom, lambda loaded: loaded[0].tocsr()),
    "MATLAB": (save_matlab, mat73.loadmat, lambda variables: variables["matrix"]),
}


def answer(request: Request) -> dict[str, float]:
    (save, load, matrix_of), data = FORMATS[request["format"]], anndata.read_h5ad(request["source"])
    saving, _ = timed(request, lambda: save(request["output"], data, request["gzip"]))
    repeats = {key: request[key] for key in ["runs", "seconds"]}
    loading, _ = timed(repeats, lambda: load(request["output"]))
    loaded = load(request["input"])
    return {"save": saving, "load": loading, "fingerprint": fingerprint(matrix_of(loaded))}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)
