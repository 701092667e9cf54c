"""Filters and other storage, as h5py and hdf5plugin write and read them."""

import sys
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np

ROW, COL = np.indices((301, 523))
SMOOTH = (ROW * 3 + COL // 7).astype("f8")

FILTERS = {
    "gzip": {"compression": "gzip"},
    "shuffle gzip fletcher32": {"compression": "gzip", "shuffle": True, "fletcher32": True},
    "fletcher32": {"fletcher32": True},
    "lzf": {"compression": "lzf"},
    "shuffle lzf": {"compression": "lzf", "shuffle": True},
    "zstd": hdf5plugin.Zstd(),
    "lz4": hdf5plugin.LZ4(),
    "lz4 blocks": hdf5plugin.LZ4(nbytes=1000),
    "blosc bitshuffle": hdf5plugin.Blosc("lz4", shuffle=hdf5plugin.Blosc.BITSHUFFLE),
    "scaleoffset gzip": {"scaleoffset": 0, "compression": "gzip"},
    "scaleoffset lzf": {"scaleoffset": 0, "compression": "lzf"},
} | {
    f"blosc {codec}": hdf5plugin.Blosc(codec)
    for codec in ("blosclz", "lz4", "lz4hc", "zlib", "zstd")
}


def make(path):
    # Random bytes do not compress, so optional filters are skipped and set the chunk's mask.
    noise = np.random.default_rng(0).integers(0, 2**63, (150, 70))
    with h5py.File(path, "w") as file:
        file["noise"] = noise
        for name, options in FILTERS.items():
            for dtype in ("<i4", ">i8"):
                if "scaleoffset" not in options or dtype == "<i4":
                    file.create_dataset(
                        f"smooth/{name} {dtype}",
                        data=SMOOTH.astype(dtype),
                        chunks=(64, 64),
                        **options,
                    )
            if "scaleoffset" not in options:
                file.create_dataset(f"random/{name}", data=noise, chunks=(50, 35), **options)
        file.create_dataset("bzip2", data=SMOOTH, **hdf5plugin.BZip2())
        for name in ("gzip", "fletcher32", "lzf", "zstd", "lz4", "blosc lz4"):
            dataset = file.create_dataset(
                f"damaged/{name}", data=SMOOTH, chunks=(64, 64), **FILTERS[name]
            )
            mask, chunk = dataset.id.read_direct_chunk((64, 128))
            damaged = (
                bytes([chunk[0] ^ 1]) + chunk[1:]
                if name == "fletcher32"
                else chunk[: len(chunk) // 2]
            )
            dataset.id.write_direct_chunk((64, 128), damaged, mask)


def check(path):
    with h5py.File(path) as file:
        for name, dataset in file.items():
            assert np.array_equal(dataset[()], SMOOTH), name
            assert dataset.fletcher32 == ("checksum" in name)
            assert dataset.shuffle == ("gzip" in name or "zstd" in name)
        assert file["gzip"].compression_opts == 4
        assert file["gzip chunks"].chunks == (10, 33)
        assert file["zstd"].id.get_storage_size() < SMOOTH.nbytes / 10
        print(len(file))


def external(path):
    other, raw = Path(path).with_name("other.h5"), Path(path).with_name("raw.bin")
    with h5py.File(other, "w") as file:
        file["group/values"] = [1, 2, 3]
    with h5py.File(path, "w") as file:
        file["link"] = h5py.ExternalLink(other, "/group/values")
        file["linked group"] = h5py.ExternalLink(other, "/group")
        file["soft"] = h5py.SoftLink("/link")
        file.create_dataset("storage", data=[1, 2, 3], external=[(raw, 0, 24)])
        layout = h5py.VirtualLayout((3,), "i8")
        layout[:] = h5py.VirtualSource(str(other), "group/values", (3,))
        file.create_virtual_dataset("virtual", layout)
        file["sparse/data"] = h5py.ExternalLink(other, "/group/values")
        file["sparse"].update(indices=[0, 1, 2], indptr=[0, 3], shape=[1, 3])


if __name__ == "__main__":
    {"make": make, "check": check, "external": external}[sys.argv[1]](sys.argv[2])
