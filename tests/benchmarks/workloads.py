"""The benchmark's inputs. Each function fills the folder `in`, below the current one."""

from pathlib import Path

import nibabel
import numpy as np
import tifffile

import made_up

HALL = ["--set", "cards=deck.csv", "--set", "rules=us75"]


def write_all(texts, suffix="txt"):
    for number, text in enumerate(texts):
        Path(f"in/{number}.{suffix}").write_text(text)


def write_hall(rng, cards, games):
    Path("deck.csv").write_text(made_up.deck_text(made_up.us_cards(rng, cards)))
    write_all([made_up.rows_text(made_up.games(rng, games))])


def shuffled_list(rng, solid):
    return made_up.rows_text(rng.permutation(made_up.coordinates(solid)))


def voxel_files(rng, count=5000):
    """5,000 puzzle-sized lists"""
    write_all(made_up.droplet_text(rng) for _ in range(count))


def voxel_list(rng):
    """one shuffled list of 10 million voxels"""
    write_all([shuffled_list(rng, made_up.rock(rng, (230,) * 3))])


def volume(rng, side=512):
    """a 512³ array with 15% pores"""
    np.save("in/rock.npy", np.tile(made_up.rock(rng, (512,) * 3), (side // 512,) * 3))


def noise(rng):
    """a 260³ array of random voxels, 68% solid"""
    np.save("in/noise.npy", rng.random((260,) * 3) < 0.68)


def bingo_files(rng, count=10_000):
    """10,000 puzzles of 100 boards"""
    write_all(made_up.puzzle(rng) for _ in range(count))


def bingo_boards(rng):
    """one puzzle of a million boards"""
    write_all([made_up.puzzle(rng, 1_000_000)])


def hall(rng):
    """20,000 cards over 5,000 games"""
    write_hall(rng, 20_000, 5000)


def foam(rng):
    """a 400³ array with 70% pores"""
    np.save("in/foam.npy", made_up.rock(rng, (400,) * 3, 0.7))


def casting(rng):
    """a 400³ array with 1% pores"""
    np.save("in/casting.npy", made_up.rock(rng, (400,) * 3, 0.01))


def sheet(rng):
    """an array of 8 planes of 3000²"""
    np.save("in/sheet.npy", made_up.rock(rng, (8, 3000, 3000)))


def fibre(rng):
    """an array of 100,000 planes of 24²"""
    np.save("in/fibre.npy", made_up.rock(rng, (100_000, 24, 24)))


def scattered(rng):
    """a list of a million voxels in a 600³ box"""
    write_all([made_up.rows_text(rng.integers(0, 600, (1_000_000, 3)))])


def maze(rng):
    """one corridor through a 301³ array"""
    np.save("in/maze.npy", made_up.maze(301, is_open=True))


def medium_lists(rng):
    """100 lists of 100,000 voxels"""
    write_all(shuffled_list(rng, made_up.rock(rng, (50,) * 3)) for _ in range(100))


def medium_arrays(rng):
    """100 arrays of 100³"""
    for number in range(100):
        np.save(f"in/{number}.npy", made_up.rock(rng, (100,) * 3))


def tiff(rng):
    """a 400³ TIFF stack, LZW"""
    tifffile.imwrite("in/rock.tif", made_up.rock(rng, (400,) * 3) * np.uint8(255), compression="lzw")


def nifti(rng):
    """a 400³ .nii.gz"""
    nibabel.Nifti1Image(made_up.rock(rng, (400,) * 3).view(np.uint8).T, np.eye(4)).to_filename("in/rock.nii.gz")


def header_row(rng):
    """5,000 lists with a header and CRLF"""
    write_all((f"x,y,z\n{made_up.droplet_text(rng)}".replace("\n", "\r\n") for _ in range(5000)), "csv")


def one_bad_file(rng):
    """5,000 lists, one of them broken"""
    voxel_files(rng)
    Path("in/2500.txt").write_text("1,2,3\n4,five,6\n")


def large_boards(rng):
    """one puzzle of 5,000 boards of 50 x 50"""
    write_all([made_up.puzzle_text(rng.permutation(3000), made_up.boards(rng, 5000, (50, 50), 3000))])


def many_games(rng):
    """50 cards over 200,000 games"""
    write_hall(rng, 50, 200_000)


# Each workload, with the baseline's job for it.
CORE = dict.fromkeys((voxel_files, voxel_list, volume, noise), "surface")
CORE |= {bingo_files: "bingo", bingo_boards: "bingo", hall: "hall"}
SHAPES = dict.fromkeys((foam, casting, sheet, fibre, scattered, maze, medium_lists, medium_arrays), "surface")
SHAPES |= dict.fromkeys((tiff, nifti, header_row, one_bad_file), "surface")
SHAPES |= {large_boards: "bingo", many_games: "hall"}
