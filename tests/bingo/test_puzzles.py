"""Puzzle files as people save them."""

import made_up
from desk import GAME
from gridtally.kit.integers import PIECE

SAME = {
    "no last newline": GAME.rstrip(),
    "bom and crlf": "\ufeff" + GAME.replace("\n", "\r\n"),
    "carriage returns": GAME.replace("\n", "\r"),
    "more blank lines": "\n" + GAME.replace("\n\n", "\n \n\n") + "\n\n",
    "comments": "# Friday\n" + GAME.replace("3 4\n", "3 4\n# the second board\n"),
    "title": "Friday night\n" + GAME,
    "tabs": GAME.replace(" ", "\t").replace(",", "\t"),
    "spaces": GAME.replace(",", ", ").replace("\n", "  \n"),
    "decimals": GAME.replace("6", "6.0"),
    "spreadsheet": "5;6;1;2\n;;;\n1;2;;\n3;4;;\n;;;\n5;6;;\n7;8;;\n;;;\n",
    "quotes": GAME.replace("5,6,1,2", '"5","6","1","2"'),
}
BAD = {
    "": "is empty",
    "1,2,3\n": "holds no board",
    "1,2,3\n1 2\n3 4\n": "line 2: a blank line must follow the draws",
    "1,x,3\n\n1 2\n3 4\n": "line 1: `x` is not a whole number",
    "1,,3\n\n1 2\n3 4\n": "line 1: an empty field",
    "1,2\n\n1 2\n3 -4\n": "line 4: `-4`",
    "1,2\n\n1 2\n3 2147483648\n": "line 4: `2147483648`",
    "1,2\n\n1 2\n3 4\n\n5 6 7\n8\n": "line 6: board 2 has a row of 3",
    "1,2\n\n1 2\n3 4\n\n5 6\n": "line 6: board 2 has 1 row",
    "1,2\n\n1 2\n3 4\n\n5 6\n7 8\n1 2\n3 4\n": "line 6: board 2 has 4 rows",
}


def test_every_form_gives_the_same_scores(desk):
    assert not desk.afresh("bingo", SAME).rejected
    assert desk.by_input("bingo.results", "boards, first_score, last_score") == dict.fromkeys(SAME, (2, 90, 14))


def test_a_bad_file_is_named_with_its_line_and_spoils_no_neighbour(desk):
    files = {f"{place:02}bad": text for place, text in enumerate(BAD)}
    run = desk.afresh("bingo", files | {f"{place:02}good": GAME for place in range(len(BAD))})
    for name, cause in zip(files, BAD.values(), strict=True):
        assert cause in run.rejected[f"in/{name}"]
    assert desk.rows("select boards, first_score, last_score from bingo.results") == [(2, 90, 14)] * len(BAD)


def test_a_puzzle_of_many_pieces_reads_alike_in_any_form(desk, rng):
    clean = made_up.puzzle(rng, count := PIECE // 30)
    files = {"clean": clean, "crlf": clean.replace("\n", "\r\n"), "late": clean[:-1] + "\t\n", "bad": clean + "\n1 x\n"}
    run = desk.afresh("bingo", files)
    assert run.rejected["in/bad"].startswith(f"line {6 * count + 3}: `x`")
    assert desk.value("select count(distinct (board, row, col, number)) from bingo.cells") == 25 * count
    assert len(desk.rows("select distinct * exclude (input) from bingo.results")) == 1
