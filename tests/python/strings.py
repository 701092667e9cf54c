"""Makes and checks datasets of enough strings for h5la to reach their heaps by itself."""

import sys
from pathlib import Path

import h5py

WORDS = [f"wörd {number}" * (number % 7) for number in range(3000)]


def make(path):
    text = h5py.string_dtype()
    source = Path(path).with_name("source.h5")
    with h5py.File(source, "w") as file:
        file.create_dataset("words", data=WORDS, dtype=text)
    with h5py.File(path, "w") as file:
        # The same addresses as in the source then hold other strings of the same lengths.
        file.create_dataset("decoy", data=[word.upper() for word in WORDS], dtype=text)
        file.create_dataset("gzip", data=WORDS, dtype=text, chunks=(700,), compression="gzip")
        file.create_dataset("gaps", (3000,), text, chunks=(700,))[1000:2000] = WORDS[1000:2000]
        filled = file.create_dataset("filled", (3000,), text, chunks=(1500,), fillvalue="none")
        filled[1000:2000] = WORDS[1000:2000]
        file.create_dataset("unwritten", (3000,), text, fillvalue="none")
        layout = h5py.VirtualLayout((3000,), text)
        layout[:] = h5py.VirtualSource(str(source), "words", (3000,))
        file.create_virtual_dataset("virtual", layout)


def check(path):
    with h5py.File(path) as file:
        assert list(file["words"].asstr()) == WORDS


{"make": make, "check": check}[sys.argv[1]](sys.argv[2])
