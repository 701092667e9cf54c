"""Draws docs/performance.svg from the tables of docs/performance.md that have targets."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parents[2] / "docs"
ROW = re.compile(r"\| (?P<name>[^|]+) \|[^|]+\|[^|]+\| (?P<ratio>[\d.]+) \| (?P<target>[\d.]+)x ")


def main() -> None:
    text = (DOCS / "performance.md").read_text()
    rows = list(ROW.finditer(text[: text.index("## Other shapes")]))[::-1]
    names = [re.sub(r" \(file.*|, \d+ M entries", "", row["name"]) for row in rows]
    ratios, targets = ([float(row[key]) for row in rows] for key in ("ratio", "target"))
    colours = [
        "#2b7bba" if ratio >= target else "#e08a2e" for ratio, target in zip(ratios, targets)
    ]

    plt.rc("svg", hashsalt="h5la", fonttype="none")
    plt.rc("font", size=9)
    figure, axes = plt.subplots(figsize=(9, 0.32 * len(rows) + 1), layout="constrained")
    axes.barh(names, ratios, color=colours)
    axes.scatter(targets, names, marker="|", s=260, color="black", label="target", zorder=3)
    for place, (ratio, target) in enumerate(zip(ratios, targets)):
        axes.text(max(ratio, target) + 0.1, place, f"{ratio:.1f}x", va="center")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set_xlabel("Peer's time / h5la's time (orange: target missed)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(DOCS / "performance.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
