"""The matrices and labels that tests/formats/samples.rs also defines."""

import numpy as np

GENES = 30
CELLS = 45
AWKWARD = ["Zoë 細胞", "a &amp; b &#233; &lt", "", " padded ", "R&D & co"]


def counts(rows: int, columns: int) -> np.ndarray:
    row, column = np.indices((rows, columns))
    values = (row * 13 + column * column) % 11 + 1
    return np.where((row * 7 + column * 3) % 5 < 2, values, 0)


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{index}" for index in range(count)]


GENE_NAMES = numbered("gene", GENES)
GENE_IDS = numbered("ENSG", GENES)
GENE_TYPES = ["Antibody Capture" if gene % 10 == 9 else "Gene Expression" for gene in range(GENES)]
CELL_NAMES = numbered("cell", CELLS)
