"""The h5py side of the H5Vec tests: `write FILE`, `check FILE` and `extend FILE`.

`write` lays vectors out as HDF5Vectors.jl does, with none of h5la's additions.
`check` makes the demands of that package's explicit-schema loader on a file from h5la.
`extend` reads the start of a run of numbers from each vector, and appends the rest.
"""

import json
import sys

import h5py
import hdf5plugin  # noqa: F401
import numpy as np

TEXT = h5py.string_dtype()
MATRICES = np.array([[[1, 2, 3], [4, 5, 6]], [[7, 8, 9], [10, 11, 12]]], "f8")
PARTICLE = np.dtype([("id", "u1"), ("mass", "f8")], align=True)


def fixed_string(group, name, text):
    raw = text.encode()
    datatype = h5py.h5t.C_S1.copy()
    datatype.set_size(len(raw))
    datatype.set_cset(h5py.h5t.CSET_UTF8)
    space = h5py.h5s.create(h5py.h5s.SCALAR)
    dataset = h5py.h5d.create(group.id, name.encode(), datatype, space)
    dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.array(raw), datatype)


def payload(group, name, values):
    row = values.shape[1:]
    dtype = h5py.Datatype(h5py.h5t.NATIVE_B8) if values.dtype == bool else values.dtype
    dataset = group.create_dataset(
        name, values.shape, dtype, chunks=(1000, *row), maxshape=(None, *row)
    )
    if values.dtype == bool:
        dataset.id.write(h5py.h5s.ALL, h5py.h5s.ALL, values.view("u1"), h5py.h5t.NATIVE_B8)
    else:
        dataset[...] = values


def describe(node, kind, codec):
    fixed_string(node, "kind", kind)
    fixed_string(node, "schema", f"HDF5Vectors.{kind.capitalize()}Schema")
    fixed_string(node, "logical_type", "Main.Anything")
    fixed_string(node, "codec", f"HDF5Vectors.{codec}Codec")


def column(values, codec="Identity"):
    """`values` has the element as its first axis, and then Julia's axes in Julia's order."""

    def build(node, data):
        describe(node, "dense" if values.ndim > 1 else "scalar", codec)
        fixed_string(node, "encoded_type", "Core.Anything")
        if values.ndim > 1:
            node["dimensions"] = np.array(values.shape[1:], "i8")
        frames = values.transpose(0, *range(values.ndim - 1, 0, -1))
        payload(data, "values", np.ascontiguousarray(frames))

    return build


def record(codec="Struct", **fields):
    def build(node, data):
        describe(node, "record", codec)
        node["field_names"] = np.array(list(fields), TEXT)
        for number, (name, field) in enumerate(fields.items(), 1):
            field(node.create_group(f"children/{number}"), data.create_group(name))

    return build


def blob(*items):
    def build(node, data):
        describe(node, "blob", "Serialization")
        payload(data, "bytes", np.frombuffer(b"".join(items), "u1"))
        payload(data, "stops", np.cumsum([len(item) for item in items], dtype="i8"))

    return build


def constant(node, _data):
    describe(node, "constant", "Constant")


def vector(file, name, count, build):
    metadata = file.create_group(f"{name}/metadata")
    fixed_string(metadata, "format_name", "HDF5Vectors")
    fixed_string(metadata, "logical_type", "Main.Anything")
    metadata["format_version"] = np.int64(1)
    metadata["count"] = np.int64(count)
    metadata["serialized_schema"] = np.arange(9, dtype="u1")
    build(metadata.create_group("schema"), file.create_group(f"{name}/data"))


def write(file):
    vector(file, "numbers", 2500, column(np.arange(2500) / 2))
    vector(file, "flags", 3, column(np.array([True, False, True])))
    vector(file, "symbols", 2, column(np.array(["α", ""], TEXT), "Symbol"))
    vector(file, "chars", 2, column(np.array([ord("a"), ord("🦀")], "i4"), "Char"))
    vector(file, "matrices", 2, column(MATRICES))
    vector(
        file,
        "complex",
        1,
        record(re=column(np.array([1.0])), im=column(np.array([-2.0]))),
    )
    vector(file, "compound", 2, column(np.array([(1, 0.5), (2, 1.5)], PARTICLE)))
    vector(file, "json", 1, column(np.array(['{"a":[1,2]}'], TEXT), "JSON"))
    vector(file, "empty", 0, column(np.zeros(0)))
    vector(file, "torn", 2, record(a=column(np.arange(3.0)), b=column(np.arange(2.0))))
    pair = {
        "1": column(np.array([1, 2], "u1")),
        "2": column(np.array(["x", "y"], TEXT)),
    }
    mixed = record(
        mode=column(np.array([1, 0], "i4"), "Enum"),
        values=column(MATRICES[:, 0]),
        pair=record("Tuple", **pair),
        serialized=blob(b"", b"abc"),
        nothing=constant,
    )
    vector(file, "mixed", 2, mixed)


def store(file, name, count):
    group = file[name]
    assert set(group) == {"data", "metadata"}, name
    stored = group["metadata/count"]
    assert stored.shape == () and stored.id.get_type() == h5py.h5t.NATIVE_INT64, name
    assert stored[()] == count, name
    assert group["metadata/format_name"][()] == b"HDF5Vectors"
    assert not group["metadata/format_name"].id.get_type().is_variable_str()
    assert group["metadata/format_version"][()] == 1
    return group["data"]


def expect(group, **datasets):
    assert set(group) == set(datasets), (group.name, list(group))
    for name, expected in datasets.items():
        if expected is None:
            continue
        dataset = group[name]
        assert dataset.maxshape == (None, *expected.shape[1:]), dataset.name
        if expected.dtype == bool:
            assert dataset.id.get_type() == h5py.h5t.NATIVE_B8, dataset.name
        else:
            assert dataset.dtype == expected.dtype, (dataset.name, dataset.dtype)
        if expected.dtype == object:
            assert h5py.check_string_dtype(dataset.dtype) == ("utf-8", None)
            dataset = dataset.asstr()
        np.testing.assert_array_equal(dataset[...], expected)


def stops(*values):
    return np.array(values, "i8")


def check(file):
    expect(store(file, "numbers", 2500), values=np.arange(2500) / 2)
    expect(store(file, "gzip", 100_000), values=np.arange(100_000, dtype="u4"))
    assert file["gzip/data/values"].compression == "gzip"
    expect(store(file, "flags", 3), values=np.array([True, False, True]))
    expect(store(file, "strings", 2), values=np.array(["α", ""], TEXT))
    expect(store(file, "chars", 2), values=np.array([ord("a"), ord("🦀")], "i4"))
    expect(store(file, "compound", 2), values=np.array([(1, 0.5), (2, 1.5)], PARTICLE))
    expect(store(file, "empty", 0), values=np.zeros(0))
    for name in ["nalgebra", "ndarray", "faer", "arrays"]:
        expect(store(file, name, 2), values=MATRICES.transpose(0, 2, 1))
        assert file[f"{name}/metadata/schema/kind"][()] == b"dense"
        assert list(file[f"{name}/metadata/schema/dimensions"]) == [2, 3]

    data = store(file, "complex", 1)
    expect(data, re=None, im=None)
    expect(data["im"], values=np.array([-2.0]))

    data = store(file, "mixed", 2)
    names = ["mode", "values", "pair", "serialized", "nothing"]
    expect(data, **dict.fromkeys(names))
    expect(data["mode"], values=np.array([1, 0], "i4"))
    expect(data["values"], values=MATRICES[:, 0])
    expect(data["pair/1"], values=np.array([1, 2], "u1"))
    expect(data["pair/2"], values=np.array(["x", "y"], TEXT))
    expect(data["serialized"], bytes=np.frombuffer(b"abc", "u1"), stops=stops(0, 3))
    expect(data["nothing"])
    schema = file["mixed/metadata/schema"]
    assert list(schema["field_names"].asstr()) == names
    kinds = [schema[f"children/{number}/kind"][()] for number in range(1, 6)]
    assert kinds == [b"scalar", b"dense", b"record", b"blob", b"constant"]

    assert json.loads(store(file, "json", 1)["values"][0]) == {"a": [1, 2]}
    expect(store(file, "ragged", 3), values=np.array([1.0, 2, 3]), stops=stops(2, 2, 3))
    expect(store(file, "optional", 3), values=np.array([7], "i2"), stops=stops(0, 1, 1))
    expect(
        store(file, "shaped", 2),
        values=np.array([1.0, 4, 2, 5, 3, 6]),
        shape=np.array([[2, 3], [0, 5]], "i8"),
        stops=stops(6, 6),
    )
    data = store(file, "sparse", 1)
    expect(
        data,
        data=np.array([5.0, 6.0]),
        indices=np.array([1, 0], "u4"),
        indptr=None,
        shape=np.array([[2, 3]], "i8"),
        stops=stops(2),
    )
    expect(data["indptr"], values=np.array([0, 1, 1, 2], "u4"), stops=stops(4))


def extend(file):
    numbers = np.arange(2500) / 2
    for name, group in file.items():
        count = 9 * int(name.split()[1])
        expect(store(file, name, count), values=numbers[:count])
        group["data/values"].resize(numbers.shape)
        group["data/values"][count:] = numbers[count:]
        group["metadata/count"][()] = len(numbers)


if __name__ == "__main__":
    action, path = sys.argv[1:]
    run, mode = {"write": (write, "w"), "check": (check, "r"), "extend": (extend, "r+")}[action]
    with h5py.File(path, mode) as opened:
        run(opened)
