"""The right answers by the plainest means: a cell at a time, and a ball at a time. Nothing here is gridtally's."""

from collections import Counter
from itertools import product

import numpy as np
from scipy import ndimage

STEPS = [step for step in product((-1, 0, 1), repeat=3) if sum(map(abs, step)) == 1]
COUNTS = "voxels, total_faces, exterior_faces, pockets, pocket_voxels"
STANDINGS = (
    "boards, never_won, first_board, first_turn, first_score, first_winners, "
    "last_board, last_turn, last_score, last_winners"
)


def neighbours(cell):
    return [(cell[0] + dx, cell[1] + dy, cell[2] + dz) for dx, dy, dz in STEPS]


def walked_counts(voxels):
    """`COUNTS` for a set of (x, y, z), by walking through the air of a box around it."""
    box = set(product(*(range(min(axis) - 1, max(axis) + 2) for axis in zip(*voxels, strict=True))))
    air, regions = box - voxels, []
    while air:
        region, waiting = set(), [min(air)]
        while waiting:
            if (cell := waiting.pop()) in air:
                air.remove(cell)
                region.add(cell)
                waiting += neighbours(cell)
        regions.append(region)
    outside, *pockets = regions
    beside = [cell for voxel in voxels for cell in neighbours(voxel) if cell not in voxels]
    return len(voxels), len(beside), sum(cell in outside for cell in beside), len(pockets), sum(map(len, pockets))


def face_occurrences(voxels):
    """By (x, y, z, axis)."""
    found = Counter()
    for x, y, z in voxels:
        found.update([(x, y, z, "x"), (x + 1, y, z, "x"), (x, y, z, "y"), (x, y + 1, z, "y")])
        found.update([(x, y, z, "z"), (x, y, z + 1, "z")])
    return found


def pocket_numbers(solid, connectivity=6):
    """SciPy's labels, which follow each pocket's lowest cell, with 0 for all that is no pocket."""
    structure = ndimage.generate_binary_structure(3, {6: 1, 26: 3}[connectivity])
    labels = ndimage.label(np.pad(~solid, 1, constant_values=True), structure)[0][1:-1, 1:-1, 1:-1]
    return np.where(labels > 1, labels - 1, 0)


def faces_by_axis(mask):
    """Across x, y and z."""
    padded = np.pad(mask, 1)
    return np.array([(padded != np.roll(padded, 1, axis)).sum() for axis in (2, 1, 0)])


def labelled_counts(solid, connectivity=6):
    """`COUNTS` for an array."""
    numbers = pocket_numbers(solid, connectivity)
    total, inner = faces_by_axis(solid).sum(), faces_by_axis(numbers > 0).sum()
    return solid.sum(), total, total - inner, numbers.max(), np.count_nonzero(numbers)


def rows_of(shape):
    return [{(row, column) for column in range(shape[1])} for row in range(shape[0])]


def columns_of(shape):
    return [{(row, column) for row in range(shape[0])} for column in range(shape[1])]


def diagonals_of(side):
    return [{(step, step) for step in range(side)}, {(step, side - 1 - step) for step in range(side)}]


def replay(board, draws, lines, need=1, free=None):
    """The (turn, number, score) of a board's win, or three None."""
    unmarked = {cell: int(number) for cell, number in np.ndenumerate(board) if number != free}
    for turn, ball in enumerate(map(int, draws), 1):
        unmarked = {cell: number for cell, number in unmarked.items() if number != ball}
        if sum(line.isdisjoint(unmarked) for line in lines) >= need:
            return turn, ball, ball * sum(unmarked.values())
    return None, None, None


def standings(wins):
    """`STANDINGS` from each board's win."""
    turns = [turn for turn, _, _ in wins]
    reached = sorted(turn for turn in turns if turn is not None)
    if not reached:
        return len(wins), len(wins), *(None, None, None, 0) * 2
    ends = [(turns.index(at) + 1, at, wins[turns.index(at)][2], turns.count(at)) for at in (reached[0], reached[-1])]
    return len(wins), turns.count(None), *ends[0], *ends[1]
