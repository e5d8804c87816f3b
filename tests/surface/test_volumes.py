"""Volume files, as each format's own library writes them."""

import gzip
import io
import sys
from pathlib import Path

import nibabel
import nrrd
import numpy as np
import pytest
import tifffile

import gridtally
import made_up
import oracles

SPACING = "spacing_x, spacing_y, spacing_z, unit"


@pytest.fixture
def solid(desk, rng):
    Path("in").mkdir()
    return rng.random((5, 7, 70)) < 0.75


def tiff(name, values, **options):
    tifffile.imwrite(f"in/{name}", values, **{"photometric": "minisblack"} | options)


def nifti(name, values, zooms=(1, 1, 1), unit=None, kind=nibabel.Nifti1Image):
    image = kind(values.T, np.diag([*zooms, 1]))
    image.header.set_xyzt_units(unit)
    image.to_filename(f"in/{name}")


def voxels_by_input(desk):
    found = desk.rows("select input[4:], list([x, y, z] order by z, y, x) from surface.voxels group by 1")
    return dict(found)


def test_every_format_gives_the_same_voxels(desk, solid):
    grey = solid * np.uint8(255)
    np.save("in/bool.npy", solid)
    np.save("in/fortran.npy", np.asfortranarray(grey))
    np.save("in/big-endian.npy", grey.astype(">f4"))
    np.savez_compressed("in/packed.npz", mask=solid)
    tiff("plain.tif", grey)
    tiff("LZW.TIFF", grey, compression="lzw")
    tiff("bits.tif", solid)
    tiff("tiles.tif", grey.astype(">u2"), tile=(16, 16), compression="zlib", bigtiff=True)
    tiff("imagej.tif", grey, imagej=True, metadata={"axes": "ZYX"})
    tiff("one page described.tif", grey, imagej=True, truncate=True, metadata={"axes": "ZYX"})
    tiff("stack.ome.tif", grey, metadata={"axes": "ZYX"})
    for plane in grey:
        tiff("appended.tif", plane, append=True)
    nifti("one.nii", grey)
    nifti("two.nii.gz", grey, kind=nibabel.Nifti2Image)
    nifti("one step of time.nii", grey[None])
    nrrd.write("in/gzip.nrrd", grey.T)
    nrrd.write("in/raw.nrrd", grey.T, {"encoding": "raw"})
    assert not gridtally.run("surface", ["in"]).rejected
    expected = made_up.coordinates(solid).tolist()
    assert voxels_by_input(desk) == {path.name: expected for path in Path("in").iterdir()}


def test_spacing_comes_from_the_header_unless_it_is_set(desk, solid):
    grey, ome = solid.view(np.uint8), {"PhysicalSizeX": 0.1, "PhysicalSizeY": 0.2, "PhysicalSizeZ": 500}
    nifti("a.nii", grey, (0.1, 0.2, 0.5), "mm")
    nrrd.write("in/b.nrrd", grey.T, {"space directions": np.diag([-0.1, 0.2, 0.5]), "space units": ["mm"] * 3})
    nrrd.write("in/c.nrrd", grey.T, {"spacings": [0.1, 0.2, 0.5]})
    tiff("d.tif", grey, imagej=True, resolution=(10, 5), metadata={"axes": "ZYX", "spacing": 0.5, "unit": "micron"})
    tiff("e.ome.tif", grey, metadata={"axes": "ZYX", "PhysicalSizeZUnit": "nm", **ome})
    tiff("f.tif", grey, resolution=(300, 300), resolutionunit="inch")
    gridtally.run("surface", ["in"])
    found = desk.rows(f"select {SPACING} from surface.grids order by input")
    assert found == [*((0.1, 0.2, 0.5, unit) for unit in ("mm", "mm", None, "um", "um")), (1, 1, 1, None)]
    gridtally.run("surface", ["in"], params={"spacing": [1, 2, 3], "unit": "cm"})
    assert desk.rows(f"select distinct {SPACING} from surface.grids") == [(1, 2, 3, "cm")]


@pytest.mark.parametrize(
    ("params", "is_solid"),
    [
        ({"threshold": 2}, lambda grey: grey >= 2),
        ({"threshold": 1.5}, lambda grey: grey >= 2),
        ({"threshold": -1}, lambda grey: grey >= 0),
        ({"threshold": 300}, lambda grey: grey > 9),
        ({"labels": [0]}, lambda grey: grey == 0),
        ({"labels": [1, 3, 257]}, lambda grey: grey % 2 == 1),
        ({"labels": list(range(3, 300))}, lambda grey: grey > 2),
    ],
)
def test_parameters_say_what_is_solid(desk, rng, params, is_solid):
    grey = rng.integers(0, 5, (6, 7, 8), np.uint8)
    desk.afresh("surface", {"whole.npy": grey, "float.npy": grey.astype(np.float32)}, **params)
    assert desk.rows(f"select {oracles.COUNTS} from surface.results") == [oracles.labelled_counts(is_solid(grey))] * 2


def test_nifti_values_are_scaled_as_the_header_says(desk, solid):
    image = nibabel.Nifti1Image(solid.T * np.uint8(10), np.eye(4))
    image.header.set_slope_inter(100, -1000)
    image.to_filename("in/ct.nii")
    gridtally.run("surface", ["in"], params={"threshold": -500})
    assert desk.value("select voxels from surface.results") == solid.sum()


def test_a_folder_of_slices_is_stacked_in_natural_order(desk, rng):
    solid = rng.random((12, 6, 9)) < 0.7
    desk.write({"in/core/scanner.log": "", "in/uneven/notes": ""})
    for z, plane in enumerate(solid, 1):
        tiff(f"core/slice{z}.tif", plane.view(np.uint8))
        tiff(f"uneven/{z}.tif", plane[z // 12 :].view(np.uint8))
    run = gridtally.run("surface", ["in/*"], params={"stack": True})
    assert "12.tif is 9 x 5 of uint8, but 1.tif is 9 x 6" in run.rejected["in/uneven"]
    assert voxels_by_input(desk) == {"core": made_up.coordinates(solid).tolist()}
    tiff("core/slice7.tif", np.zeros((6, 9), np.uint8))
    assert gridtally.run("surface", ["in/core"], params={"stack": True}).pipelines["surface"].reasons == {"changed": 1}


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["s00", "s02", "s03"], "s02.tif follows s00.tif"),
        (["rec0", "rec1", "rec_spr"], "rec_spr.tif is not named like"),
        (["z-1", "z0", "z1"], "z-1.tif is not named like"),
        (["z0.25", "z0.5", "z1.0"], "not evenly numbered"),
        (["core7_z5_t1203", "core7_z10_t1207", "core7_z15_t1208"], None),
        (["only1"], None),
    ],
)
def test_slices_must_form_one_series(desk, solid, names, cause):
    desk.write({"in/core/log": "", "in/good.npy": solid})
    for name in names:
        tiff(f"core/{name}.tif", solid[0])
    rejected = gridtally.run("surface", ["in/*"], params={"stack": True}).rejected
    assert cause in rejected["in/core"] if cause else not rejected


def npy_header(shape):
    np.lib.format.write_array_header_1_0(data := io.BytesIO(), {"descr": "|u1", "fortran_order": False, "shape": shape})
    return data.getvalue()


def test_a_bad_volume_fails_alone_with_its_cause(desk, solid):
    grey = solid.view(np.uint8)
    desk.write({"in/good.npy": solid, "in/air.npy": solid * 0, "in/grey.npy": solid.cumsum(2), "in/flat.npy": solid[0]})
    desk.write({"in/time.npy": np.stack([solid] * 2), "in/nan.npy": np.where(solid, 1, np.nan), "in/text.tif": "hello"})
    desk.write({"in/vast.npy": npy_header((9000,) * 3), "in/claims.npy": npy_header((4096,) * 3), "in/pair.hdr": ""})
    np.save("in/pickle.npy", solid.astype(object))
    np.savez("in/two.npz", a=solid, b=solid)
    tiff("rgb.tif", np.stack([grey] * 3, -1), photometric="rgb")
    tiff("channels.tif", np.stack([grey] * 2, 1), imagej=True, metadata={"axes": "ZCYX"})
    for plane in (grey[0], grey[1, 1:]):
        tiff("uneven.tif", plane, append=True)
    nrrd.write("in/detached.nhdr", grey.T)
    Path("in/detached.nhdr").rename("in/detached.nrrd")
    causes = {
        "grey.npy": "`threshold` or `labels`",
        "flat.npy": "has 2 axes",
        "time.npy": "has 4 axes",
        "nan.npy": "holds NaN",
        "text.tif": "corrupt",
        "vast.npy": "past the limit",
        "claims.npy": "is cut short",
        "pair.hdr": "different files",
        "pickle.npy": "not real numbers",
        "two.npz": "holds 2 arrays",
        "rgb.tif": "colour",
        "channels.tif": "colour",
        "uneven.tif": "unequal size",
        "detached.nrrd": "another file",
    }
    rejected = gridtally.run("surface", ["in"]).rejected
    assert {name: cause for name, cause in causes.items() if cause not in rejected[f"in/{name}"]} == {}
    assert desk.by_input("surface.results", "voxels") == {"good.npy": (solid.sum(),), "air.npy": (0,)}


def test_a_file_cut_anywhere_is_rejected_or_still_whole(desk, solid):
    grey = solid.view(np.uint8)
    np.save("in/a.npy", grey)
    np.savez_compressed("in/a.npz", grey)
    tiff("a.tif", grey)
    tiff("bare.tif", grey, compression="lzw", metadata=None)
    tiff("imagej.tif", grey, imagej=True)
    nifti("a.nii", grey)
    nrrd.write("in/a.nrrd", grey.T)
    whole = {path.name: path.read_bytes() for path in Path("in").iterdir()}
    whole["a.nii.gz"] = gzip.compress(whole["a.nii"])
    cut = {f"{size}-{name}": data[:size] for name, data in whole.items() for size in range(0, len(data), 37)}
    run = desk.afresh("surface", whole | cut)
    assert len(run.rejected) > 0.8 * len(cut)
    assert set(desk.by_input("surface.results", oracles.COUNTS).values()) == {oracles.labelled_counts(solid)}


def test_a_missing_extra_is_named(desk, solid, monkeypatch):
    monkeypatch.setitem(sys.modules, "nrrd", None)
    monkeypatch.delitem(sys.modules, "gridtally.surface.formats.nrrds", raising=False)
    assert "[volumes]" in desk.afresh("surface", {"a.nrrd": "", "b.npy": solid}).rejected["in/a.nrrd"]


@pytest.mark.parametrize(
    "params",
    [
        {"threshold": 1, "labels": [1]},
        {"threshold": "high"},
        {"labels": []},
        {"spacing": [1, 2]},
        {"spacing": 0},
        {"unit": "mm"},
        {"connectivity": 18},
        {"stack": "maybe"},
    ],
    ids=str,
)
def test_a_wrong_parameter_is_named_before_any_work(desk, solid, params):
    with pytest.raises(gridtally.UsageError, match=next(iter(params))):
        desk.afresh("surface", {"a.npy": solid}, **params)
    assert not Path("out").exists()
