"""Writes objects whose replacement could harm others."""

import sys

import h5py
import numpy as np

with h5py.File(sys.argv[1], "w") as file:
    # A copy shares the string of its fill value, whose heap the attribute keeps alive.
    file.create_dataset("unwritten", (3,), h5py.string_dtype(), fillvalue="missing")
    file.attrs["note"] = "kept"
    file.copy("unwritten", "copy")

    file.create_group("latin")[b"caf\xe9"] = 1

    tagged = file.create_dataset("tagged", data=np.eye(2))
    opaque = h5py.h5t.create(h5py.h5t.OPAQUE, 8)
    opaque.set_tag(b"h5la heap reference")
    marker = h5py.h5a.create(tagged.id, b"h5la_order", opaque, h5py.h5s.create_simple((2,)))
    marker.write(np.array([8, 8]), mtype=opaque)
