"""Writes the generated files in `data/` again: `python tests/write_examples.py`."""

from pathlib import Path

import numpy as np
import tifffile

import made_up

DATA = Path(__file__).parent.parent / "data"


def scan(rng, porosity):
    """A cylinder of rock as a scanner would see it: bright solid, dark air, and some noise."""
    _, y, x = np.ogrid[:48, -32:32, -32:32]
    solid = made_up.rock(rng, (48, 64, 64), porosity, size=2) & (np.hypot(x + 0.5, y + 0.5) < 31)
    return (np.where(solid, 160, 40) + 8 * rng.integers(-1, 2, solid.shape)).astype(np.uint8)


def main():
    rng = np.random.default_rng(18)
    for number in (1, 2):
        (DATA / f"droplets/generated{number}.txt").write_text(made_up.droplet_text(rng))
        (DATA / f"puzzles/generated{number}.txt").write_text(made_up.puzzle(rng))
    for name, porosity in (("dense", 0.06), ("porous", 0.16)):
        tifffile.imwrite(
            DATA / f"scans/{name}.tif",
            scan(rng, porosity),
            imagej=True,
            compression="lzw",
            resolution=(0.4, 0.4),
            metadata={"axes": "ZYX", "spacing": 2.5, "unit": "um"},
        )
    (DATA / "hall/deck.csv").write_text(made_up.deck_text(made_up.us_cards(rng, 300)))
    for name, count in (("friday", 6), ("season", 300)):
        (DATA / f"hall/games/{name}.txt").write_text(made_up.rows_text(made_up.games(rng, count)))


if __name__ == "__main__":
    main()
