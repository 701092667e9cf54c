"""The h5py and scipy side of tests/conformance. samples.rs has the same formulas."""

import json
import sys

import h5py
import hdf5plugin
import numpy as np
import scipy.sparse

PARTICLE = np.dtype([("kind", "u1"), ("position", "f8", 2), ("alive", "?"), ("phase", "c8")])
TYPES = {f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)}
TYPES |= {
    "isize": np.dtype(np.intp),
    "usize": np.dtype(np.uintp),
    "bool": np.dtype(bool),
    "particle": PARTICLE,
}
TYPES |= {
    "f16": np.dtype("f2"),
    "f32": np.dtype("f4"),
    "f64": np.dtype("f8"),
    "c64": np.dtype("c8"),
    "c128": np.dtype("c16"),
}
SHAPE = (5, 4)
LABELS = ["", "a", "naïve", "日本語 ✓"]


def from_codes(codes, name):
    dtype = TYPES[name]
    if dtype.kind == "i":
        return np.iinfo(dtype).min + codes.astype(dtype)
    if dtype.kind == "u":
        return np.iinfo(dtype).max - codes.astype(dtype)
    if name == "particle":
        values = np.zeros(codes.shape, dtype)
        values["kind"] = codes
        values["position"][..., 0] = from_codes(codes, "f64")
        values["position"][..., 1] = -1
        values["alive"] = from_codes(codes, "bool")
        values["phase"] = from_codes(codes, "c64")
        return values
    quarters, thirds = codes / 4 - 10.125, codes / 3
    by_name = {
        "f64": thirds,
        "bool": codes % 3 != 0,
        "c64": quarters + 1j * codes,
        "c128": thirds - 1j * codes,
    }
    return np.asarray(by_name.get(name, quarters)).astype(dtype)


def codes_of(shape):
    weighted = (
        index * weight for index, weight in zip(np.indices(shape), [7, 3, 11, 17, 23, 29, 31])
    )
    return np.asarray(sum(weighted, np.zeros(shape, int)) % 100 + 1)


def sparse_codes(shape):
    """scipy holds neither float16 nor structs, so it arranges the codes."""
    row, col = np.indices(shape)
    return scipy.sparse.csc_array(
        codes_of(shape) * ((row != 3) & (col != 2) & ((row + 2 * col) % 3 != 1))
    )


def save_sparse(parent, path, codes, name, index_type, **options):
    group = parent.create_group(path)
    group.create_dataset("data", data=from_codes(codes.data, name), **options)
    group.create_dataset("indices", data=codes.indices.astype(index_type), **options)
    group.create_dataset("indptr", data=codes.indptr.astype(index_type), **options)
    group["shape"] = codes.shape
    return group


def make_type(group, name):
    def values(*shape):
        return np.asarray(from_codes(codes_of(shape), name))

    matrix = values(*SHAPE)
    group["matrix/plain"] = matrix
    group["matrix/big-endian"] = matrix.astype(matrix.dtype.newbyteorder(">"))
    group.create_dataset(
        "matrix/gzip", data=matrix, chunks=(2, 3), shuffle=True, compression="gzip"
    )
    group.create_dataset("matrix/marked", data=matrix.T).attrs["h5la_order"] = "column-major"
    if name == "particle":
        group["matrix/padded"] = matrix.astype(np.dtype(PARTICLE.descr, align=True))
    group["vector/plain"] = group["column/plain"] = values(5)
    group["vector/column"] = values(5)[:, None]
    group["vector/row"] = values(5)[None, :]
    group.create_dataset("row/marked", data=values(5)).attrs["h5la_order"] = np.bytes_("row")
    group["scalar/plain"] = values()
    group["six/plain"] = values(2, 1, 3, 2, 1, 2)
    group["seven/plain"] = values(2, 1, 3, 2, 1, 2, 2)
    group["empty/plain"] = values(0, 5)

    codes = sparse_codes(SHAPE)
    save_sparse(group, "sparse/csc", codes, name, "u4").attrs["format"] = "csc"
    save_sparse(group, "sparse/csr", codes.tocsr(), name, "i4")
    save_sparse(group, "sparse/narrow", codes.tocsr(), name, "u1", compression="lzf")
    descending = codes[::-1]
    descending.sort_indices()
    descending.indices = SHAPE[0] - 1 - descending.indices
    save_sparse(
        group, "sparse/descending", descending, name, ">i8", compression="gzip", shuffle=True
    )
    save_sparse(group, "sparse vector/column", codes[:, [0]].tocsr(), name, "i4")
    save_sparse(group, "sparse vector/row", codes[:, [0]].T.tocsc(), name, "i8")


def make(path):
    with h5py.File(path, "w") as file:
        for name in TYPES:
            make_type(file.create_group(name), name)


def assert_same(found, expected):
    assert found.dtype == expected.dtype, (found.dtype, expected.dtype)
    assert found.shape == expected.shape, (found.shape, expected.shape)
    assert np.array_equal(found, expected), (found, expected)


def check_sparse(group, name, shape):
    assert sorted(group) == ["data", "indices", "indptr", "shape"]
    assert dict(group.attrs) == {"format": "csc", "axis": "column"}
    codes = sparse_codes(shape)
    assert_same(group["shape"][()], np.array(shape, "u8"))
    assert_same(group["indptr"][()], codes.indptr.astype("u4"))
    assert_same(group["indices"][()], codes.indices.astype("u4"))
    assert_same(group["data"][()], from_codes(codes.data, name))
    if name not in ("f16", "particle"):
        matrix = scipy.sparse.csc_array(
            tuple(group[key][()] for key in ("data", "indices", "indptr")), shape=group["shape"][()]
        )
        assert_same(
            matrix.toarray(),
            np.where(codes.toarray(), from_codes(codes_of(shape), name), TYPES[name].type(0)),
        )


def check_dense(dataset, name, shape, layout):
    codes = (
        np.broadcast_to(codes_of((1, shape[1])), shape)
        if layout == "repeated row"
        else codes_of(shape)
    )
    expected = np.asarray(from_codes(codes, name))
    assert dict(dataset.attrs) == (
        {"h5la_order": layout} if layout in ("column-major", "row") else {}
    )
    assert_same(dataset[...], expected.T if layout == "column-major" else expected)


def check(path, claims_path):
    with h5py.File(path) as file, open(claims_path) as claims:
        checked = 0
        for claim in json.load(claims):
            node, name, shape = file[claim["path"]], claim["element"], tuple(claim["shape"])
            try:
                if claim["layout"] == "csc":
                    check_sparse(node, name, shape)
                else:
                    check_dense(node, name, shape, claim["layout"])
            except AssertionError as failure:
                raise AssertionError(claim) from failure
            checked += 1
    print(checked, "checked")


def padded(file, name, padding, content):
    datatype = h5py.h5t.C_S1.copy()
    datatype.set_size(4)
    datatype.set_strpad(padding)
    dataset = h5py.h5d.create(file.id, name.encode(), datatype, h5py.h5s.create_simple((3,)))
    dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.array(content, "S4"), mtype=datatype)


def strings(written, made):
    with h5py.File(written) as file:
        assert file["str"].asstr()[()] == file["String"].asstr()[()] == "naïve"
        for name in ("array", "slice", "Vec"):
            assert list(file[name].asstr()) == LABELS
        assert file["none"].shape == (0,)
    with h5py.File(made, "w") as file:
        variable, encoded = (
            np.array(LABELS, h5py.string_dtype()),
            [label.encode() for label in LABELS],
        )
        file["variable"] = variable
        file["column"] = variable[:, None]
        file["fixed"] = np.array(encoded, h5py.string_dtype(length=13))
        file.create_dataset(
            "wide", data=np.array(encoded, "S256"), shuffle=True, compression="gzip"
        )
        file.create_dataset(
            "lzf", data=variable, chunks=(500,), maxshape=(None,), compression="lzf"
        )
        file.create_dataset("zstd", data=np.array(encoded, "S64"), **hdf5plugin.Zstd())
        for width in (1, 18, 256):
            file[f"ascii_{width}"] = np.array(["A", "", "C"], f"S{width}")
        file["ascii_variable"] = np.array([b"A", b"", b"C"], h5py.string_dtype("ascii"))
        padded(file, "space_padded", h5py.h5t.STR_SPACEPAD, [b"A   ", b"    ", b"C   "])
        padded(file, "terminated", h5py.h5t.STR_NULLTERM, [b"A\0xy", b"\0xyz", b"C"])
        for name, shape in {"scalar": (), "one": (1,), "one_by_one": (1, 1)}.items():
            file[name] = file.attrs[name] = np.full(shape, "naïve", h5py.string_dtype())
        file["latin1"] = np.array([b"tea", b"caf\xe9"])


if __name__ == "__main__":
    {"make": make, "check": check, "strings": strings}[sys.argv[1]](*sys.argv[2:])
