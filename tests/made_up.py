"""Generated inputs for the tests, the benchmark and `data/`. Volumes have the axes (z, y, x)."""

import numpy as np
import polars as pl
from scipy.ndimage import gaussian_filter


def rows_text(rows, separator=","):
    return pl.DataFrame(np.asarray(rows), orient="row").write_csv(include_header=False, separator=separator)


def coordinates(solid):
    """The x, y and z of each solid voxel."""
    return np.column_stack(np.nonzero(solid)[::-1])


def list_text(solid, origin=(0, 0, 0)):
    return rows_text(coordinates(solid) + origin)


def hollow_cube(side):
    solid = np.ones((side,) * 3, bool)
    solid[1:-1, 1:-1, 1:-1] = False
    return solid


def droplet(rng, side=22):
    """A ball with a ragged skin and a hollow core. At the default side it has the size of a puzzle input."""
    z, y, x = np.ogrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j, -1 : 1 : side * 1j]
    from_the_wall = np.abs(np.sqrt(x * x + y * y + z * z) - 0.7)
    return rng.random((side,) * 3) < np.minimum(1.7 - 6.5 * from_the_wall, 0.97)


def droplet_text(rng, side=22):
    return rows_text(rng.permutation(coordinates(droplet(rng, side))))


def grains(rng, shape, size=3):
    """Smooth grey values with a mean of 0 and a deviation of 1."""
    field = gaussian_filter(rng.random(shape, np.float32) - np.float32(0.5), size)
    return field / field[::2, ::2, ::2].std()


def rock(rng, shape, porosity=0.15, size=3):
    field = grains(rng, shape, size)
    return field >= np.quantile(field[::3, ::3, ::3], porosity)


def maze(side, *, is_open):
    """One corridor that sweeps to and fro through every other plane of a cube with an odd side."""
    solid = np.ones((side,) * 3, bool)
    rows = range(1, side - 1, 2)
    x, path = 1, [(z, y) for turn, z in enumerate(rows) for y in (rows[::-1] if turn % 2 else rows)]
    for (z, y), (next_z, next_y) in zip(path, [*path[1:], path[-1]], strict=True):
        solid[z, y, 1:-1] = False
        x = side - 1 - x
        solid[(z + next_z) // 2, (y + next_y) // 2, x] = False
    solid[1, 1, 0] = not is_open
    return solid


def boards(rng, count, shape=(5, 5), pool=100):
    shuffled = rng.permuted(np.tile(np.arange(pool, dtype=np.min_scalar_type(pool)), (count, 1)), axis=1)
    return shuffled[:, : shape[0] * shape[1]].reshape(count, *shape)


def puzzle_text(draws, grids):
    form = ("\n" + " ".join(["{:2}"] * len(grids[0][0]))) * len(grids[0])
    blocks = (form.format(*cells) for cells in np.reshape(grids, (len(grids), -1)).tolist())
    return "\n".join([",".join(map(str, draws)), *blocks, ""])


def puzzle(rng, count=100):
    return puzzle_text(rng.permutation(100), boards(rng, count))


def us_cards(rng, count):
    """75-ball cards, with 0 in the free centre."""
    cards = np.stack([boards(rng, count, (1, 5), 15)[:, 0] + first for first in range(1, 76, 15)], axis=2)
    cards[:, 2, 2] = 0
    return cards


def uk_tickets(rng, count):
    """90-ball tickets, with 0 in the blanks."""
    firsts, sizes = [1, *range(10, 90, 10)], [9, *[10] * 7, 11]
    columns = [np.sort(boards(rng, count, (1, 3), size)[:, 0]) + low for low, size in zip(firsts, sizes, strict=True)]
    return np.stack(columns, axis=2) * (boards(rng, 3 * count, (1, 9), 9).reshape(count, 3, 9) < 5)


def deck_text(cards, letters="BINGO"):
    header = [f"{letter}{row + 1}" for row in range(cards.shape[1]) for letter in letters]
    lines = [["serial", *header]]
    for serial, cells in enumerate(cards.reshape(len(cards), -1).tolist(), 1):
        lines.append([f"{serial:06}", *(str(cell or "FREE") for cell in cells)])
    return "".join(",".join(line) + "\n" for line in lines)


def games(rng, count, balls=75):
    return boards(rng, count, (1, balls), balls)[:, 0].astype(int) + 1
