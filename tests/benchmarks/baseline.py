"""The script to beat: NumPy and cc3d, with a process per core when there are several files.

    python baseline.py surface|bingo|hall FOLDER OUT [DECK]

It checks nothing, hashes nothing and syncs nothing, and writes only its final tables.
"""

import multiprocessing
import os
import sys

import numpy as np


def solid_of(path):
    """With a layer of air around it."""
    if path.endswith(".npy"):
        values = np.load(path)
    elif path.endswith(".tif"):
        import tifffile

        values = tifffile.imread(path)
    elif path.endswith(".nii.gz"):
        import nibabel

        values = np.asarray(nibabel.load(path).dataobj).T
    else:
        x, y, z = np.loadtxt(path, np.int32, delimiter=",", skiprows=int(path.endswith(".csv")), ndmin=2).T
        x, y, z = (axis - (axis.min() - 1) for axis in (x, y, z))
        solid = np.zeros((z.max() + 2, y.max() + 2, x.max() + 2), bool)
        solid[z, y, x] = True
        return solid
    return np.pad(values.astype(bool, copy=False), 1)


def surface(path):
    import cc3d

    try:
        air = ~solid_of(path)
    except ValueError:
        return None
    regions, count = cc3d.connected_components(air, connectivity=6, binary_image=True, return_N=True)
    measured = cc3d.statistics(regions, no_slice_conversion=True)
    sizes, faces = measured["voxel_counts"].astype(np.int64), np.zeros(count + 1, np.int64)
    line, labels = air.ravel(), regions.ravel()
    for stride in air.strides:
        walls = np.flatnonzero(line[:-stride] ^ line[stride:])
        faces += np.bincount(labels.take(walls) | labels[stride:].take(walls), minlength=count + 1)
    solid, outside, pockets = 0, 1, slice(2, None)
    results = {"voxels": sizes[solid], "total_faces": faces.sum(), "exterior_faces": faces[outside]}
    boxes = {f"bound_{place}": bound for place, bound in enumerate(measured["bounding_boxes"][pockets].T)}
    return {
        "results": {name: [value] for name, value in results.items()} | {"pockets": [count - 1]},
        "pockets": {"voxels": sizes[pockets], "faces": faces[pockets], **boxes},
    }


def bingo(path):
    with open(path) as file:
        first_line, _, rest = file.read().partition("\n")
    draws = np.fromstring(first_line, np.int32, sep=",")
    side = len(rest[: rest.index("\n", 1)].split())
    cells = np.fromstring(rest, np.int32, sep=" ").reshape(-1, side * side)
    turns = np.zeros(len(draws), np.min_scalar_type(len(draws)))
    turns[draws] = np.arange(len(draws))
    marks = turns[cells]
    grids = marks.T.copy().reshape(side, side, -1)
    won = np.minimum(grids.max(0).min(0), grids.max(1).min(0))
    scores = np.einsum("ij,ij->i", cells, marks > won[:, None]).astype(np.int64) * draws.take(won)
    return {
        "results": {"first_score": [scores[won.argmin()]], "last_score": [scores[won.argmax()]]},
        "wins": {"turn": won, "number": draws.take(won), "score": scores},
    }


def hall(path):
    with open(sys.argv[4]) as file:
        cards = np.loadtxt([line[7:].replace("FREE", "0") for line in file][1:], np.uint8, delimiter=",")
    games = np.loadtxt(path, np.uint8, delimiter=",", ndmin=2)
    turns = np.zeros((76, len(games)), np.uint8)
    turns[games, np.arange(len(games))[:, None]] = np.arange(1, 76)
    won, step = np.empty((len(cards), len(games)), np.uint8), max(1, 500_000 // len(games))
    for start in range(0, len(cards), step):
        marks = turns.take(cards[start : start + step].T, axis=0)
        grids = marks.reshape(5, 5, -1, len(games))
        lines = [grids.max(0).min(0), grids.max(1).min(0), marks[::6].max(0), marks[4:21:4].max(0)]
        won[start : start + step] = np.minimum.reduce(lines)
    results = {}
    for end, turn in (("first", won.min(0)), ("last", won.max(0))):
        results |= {f"{end}_turn": turn, f"{end}_winners": (won == turn).sum(0)}
    return {"results": results}


def main(job, folder, out, *_):
    paths, solve = sorted(entry.path for entry in os.scandir(folder)), globals()[job]
    if len(paths) > 1:
        with multiprocessing.get_context("fork").Pool(os.process_cpu_count()) as pool:
            answers = pool.map(solve, paths)
    else:
        answers = [solve(paths[0])]
    import polars as pl  # only now, as it does not survive a fork

    solved = {path: answer for path, answer in zip(paths, answers, strict=True) if answer}
    os.makedirs(out, exist_ok=True)
    for table, first in next(iter(solved.values())).items():
        columns = {name: [answer[table][name] for answer in solved.values()] for name in first}
        owners = np.arange(len(solved)).repeat(list(map(len, next(iter(columns.values())))))
        joined = {name: np.concatenate(pieces) for name, pieces in columns.items()}
        pl.DataFrame({"input": pl.Series(list(solved))[owners], **joined}).write_parquet(f"{out}/{table}.parquet")


if __name__ == "__main__":
    main(*sys.argv[1:])
