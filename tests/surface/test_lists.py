"""Lists as people save them."""

import io

import numpy as np
import pytest

import made_up
from desk import PAIR
from gridtally.kit.integers import PIECE

VOXELS = [(1, 2, 3), (2, 2, 3), (-40, 7, 1000)]


def each(form, voxels=VOXELS):
    return "".join(form.format(*voxel) for voxel in voxels)


def saved(**options):
    np.savetxt(text := io.StringIO(), VOXELS, **options)
    return text.getvalue()


CLEAN = each("{},{},{}\n")
SAME = {
    "no last newline": CLEAN.rstrip(),
    "bom and crlf": "\ufeff" + each("{},{},{}\r\n"),
    "carriage returns": each("{},{},{}\r"),
    "blank lines": "\n\n" + each("{},{},{}\n  \n"),
    "very many blank lines": "\n" * 200_000 + CLEAN,
    "very many comments": "# note\n" * 500 + "z,y,x\n" + each("{2},{1},{0}\n"),
    "comments": "# from the scanner, without #N/A\n" + each("{},{},{} # a voxel\n# more\n"),
    "semicolons": each("{};{};{}\n"),
    "decimal commas": each("{},0;{},0;{},0\n"),
    "tabs": each("{}\t{}\t{}\n"),
    "aligned": each("{:6} {:6} {:6}\n"),
    "spaces after commas": each("{}, {}, {}\n"),
    "quotes": '"x","y","z"\n' + each('"{}","{}","{}"\n'),
    "decimals": each("{}.0,{}.00,{}.\n"),
    "savetxt": saved(),
    "savetxt with a header": saved(delimiter=",", header="x,y,z"),
    "header": "x,y,z\n" + CLEAN,
    "header in another order": "Z;X;Y\n" + each("{2};{0};{1}\n"),
    "other columns": "id,x,note,y,z,grey\n" + each('7,{},"a, b",{},{},0.5\n'),
    "pandas' index": ",x,y,z\n" + each("0,{},{},{}\n"),
    "title": "Core 7, scanned in May\n\nX,Y,Z\n" + CLEAN,
    "empty rows": "x,y,z,,\n" + each("{},{},{},,\n") + ",,,,\n,,,,\n",
    "listed twice": CLEAN * 2,
}
BAD = {
    "": "holds no voxel",
    "x,y,z\n": "holds no voxel",
    "1,2,3\n4,5\n6,7,8,9\n": "line 2: has 2 fields",
    "1,2,3,4\n": "line 1: has 4 fields",
    "1,2,3\n\n4,5.5,6\n": "line 3: y is `5.5`",
    "1,2,3\n4,,6\n": "line 2: y is an empty field",
    "1,2,3\n4,5,6-7\n": "line 2: z is `6-7`",
    "1,2,2147483648\n": "line 1: z is `2147483648`",
    "1,2,3.0000000000000000001\n": "line 1: z is",
    "#DIV/0!,2,3\n4,5,6\n": "line 1: x is `#DIV/0!`",
    "x y z\n1 2 3\n#N/A #N/A #N/A\n": "line 3: x is `#N/A`",
    "1,2,nan\n": "line 1: z is `nan`",
    "Core 7\n1,2,3\n": "line 1",
    "x,y,z,x\n1,2,3,4\n": "line 1: the header has two columns `x`",
    "id,x,y,z\n1,2,3\n": "line 2: has 3 fields where 4 belong",
    "1,2,3\n".encode("utf-16"): "UTF-16",
}


def test_every_form_gives_the_same_voxels(desk):
    assert not desk.afresh("surface", SAME).rejected
    found = desk.rows("select input[4:], list((x, y, z) order by x, y, z) from surface.voxels group by 1")
    assert dict(found) == dict.fromkeys(SAME, sorted(VOXELS))


def test_a_bad_file_is_named_with_its_line_and_spoils_no_neighbour(desk):
    files = {f"{place:02}bad": text for place, text in enumerate(BAD)}
    run = desk.afresh("surface", files | {f"{place:02}good": PAIR for place in range(len(BAD))})
    for name, cause in zip(files, BAD.values(), strict=True):
        assert cause in run.rejected[f"in/{name}"]
    assert desk.rows("select voxels, total_faces from surface.results") == [(2, 10)] * len(BAD)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_list_of_many_pieces_counts_its_lines_right(desk, rng, ending):
    voxels = rng.integers(0, 300, (PIECE // 4, 3))
    lines = ["x,y,z", *made_up.rows_text(voxels).splitlines()]
    lines[70_000] = lines[70_000].replace(",", " , ")
    run = desk.afresh("surface", {"good": ending.join(lines), "bad": ending.join([*lines, "", "1,2,oops"])})
    assert run.rejected == {"in/bad": f"line {len(lines) + 2}: z is `oops`, not a whole number of 32 bits"}
    assert desk.value("select voxels from surface.results") == len(np.unique(voxels, axis=0))
