"""h5py's side of the MPI suite: `peer.py write FOLDER` before it, `peer.py check FOLDER` after."""

import sys
from pathlib import Path

import anndata
import h5py
import numpy as np
from scipy import sparse

SHAPE = (23, 17)


def dense_rule(shape):
    rows, columns = np.indices(shape)
    return rows * 4096.0 + columns


def sparse_rule(shape):
    rows, columns = np.indices(shape)
    is_stored = ((rows + 2 * columns) % 3 == 0) & (columns % 5 != 4)
    return np.where(is_stored, dense_rule(shape) + 1, 0)


def save_sparse(file, name, matrix):
    group = file.create_group(name)
    for part in ["data", "indices", "indptr", "shape"]:
        group[part] = getattr(matrix, part)
    return group


def write(folder):
    (folder / "text.txt").write_text("not HDF5\n" * 100)
    values, csc = dense_rule(SHAPE), sparse.csc_array(sparse_rule(SHAPE))
    with h5py.File(folder / "h5py.h5", "w") as file:
        file["contiguous"] = values
        file["big-endian"] = values.astype(">i4")
        for codec in ["gzip", "lzf"]:
            file.create_dataset(codec, data=values, chunks=(5, 4), compression=codec)
        compact = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        compact.set_layout(h5py.h5d.COMPACT)
        file.create_dataset("compact", data=values, dcpl=compact)
        file.create_dataset("unwritten", (3, 5), "f8", fillvalue=7)
        file["names"] = [f"é{row}" for row in range(6)]
        save_sparse(file, "csr", csc.tocsr())
        unsorted = csc.copy()
        for start, end in zip(csc.indptr, csc.indptr[1:]):
            unsorted.indices[start:end] = csc.indices[start:end][::-1]
            unsorted.data[start:end] = csc.data[start:end][::-1]
        save_sparse(file, "unsorted-csc", unsorted)

        # Each of these is wrong only in the last rank's part.
        save_sparse(file, "bad-index", csc)["indices"][-1] = SHAPE[0]
        save_sparse(file, "bad-pointer", csc)["indptr"][-2] = csc.nnz + 1
        broken = file.create_dataset("bad-chunk", data=values, chunks=(1, 17), compression="gzip")
        broken.id.write_direct_chunk((22, 0), b"not deflate")
        values[-1, -1] = 0.5
        file["ends-in-a-half"] = values


def contents(file):
    names = []
    file.visit(names.append)
    return names


def check_same(shared, serial):
    """The file that the ranks wrote holds what one process wrote."""
    assert contents(shared) == contents(serial)
    for name in contents(shared):
        found, expected = shared[name], serial[name]
        assert dict(found.attrs) == dict(expected.attrs), name
        if isinstance(found, h5py.Dataset):
            for fact in ["shape", "dtype", "chunks", "compression", "shuffle", "fletcher32"]:
                assert getattr(found, fact) == getattr(expected, fact), (name, fact)
            assert np.array_equal(found[()], expected[()]), name


def check_rule(matrix):
    if isinstance(matrix, h5py.Dataset):
        values = matrix[()].T if matrix.attrs.get("h5la_order") == "column-major" else matrix[()]
        assert np.array_equal(values, dense_rule(values.shape)), matrix.name
        return
    expected = sparse.csc_array(sparse_rule(tuple(map(int, matrix["shape"]))))
    assert dict(matrix.attrs) == {"format": "csc", "axis": "column"}
    assert matrix["indices"].dtype == matrix["indptr"].dtype == np.uint32
    for part in ["data", "indices", "indptr"]:
        assert np.array_equal(matrix[part][()], getattr(expected, part)), (matrix.name, part)


def check(folder):
    paths = sorted([*folder.glob("dense-*.h5"), *folder.glob("sparse-*.h5")])
    assert paths, "the suite left no files"
    for path in paths:
        with h5py.File(path) as shared, h5py.File(folder / f"serial-{path.name}") as serial:
            check_same(shared, serial)
            matrices = [matrix for group in shared["rule"].values() for matrix in group.values()]
            for matrix in matrices:
                check_rule(matrix)
            print(f"h5py: {len(matrices)} matrices in {path.name} ... ok")
    for path in folder.glob("AnnData-*.h5"):
        layers = anndata.read_h5ad(path).layers
        assert np.array_equal(layers["dense"], dense_rule(SHAPE))
        assert np.array_equal(layers["sparse"].tocoo().toarray(), sparse_rule(SHAPE))
        print(f"anndata: the layers in {path.name} ... ok")


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2]))
