"""The bingo pipeline's answers, against a replay of every ball."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import made_up
import oracles
from gridtally.bingo import blocks, turns
from oracles import STANDINGS

seeds = st.integers(0, 2**32).map(np.random.default_rng)
US_LINES = [*oracles.rows_of((5, 5)), *oracles.columns_of((5, 5)), *oracles.diagonals_of(5)]


def random_puzzle(rng):
    """With repeats on boards and among draws, ties, and boards that never win."""
    shape = rng.choice([(1, 1), (2, 3), (3, 2), (5, 5), (1, 4)])
    pool = (
        rng.choice([10, 100, 70_000, 2**31], p=[0.3, 0.4, 0.1, 0.2]) - 1 - rng.integers(0, 10, 1) * np.arange(10) % 10
    )
    pool = np.concatenate([pool, np.arange(rng.integers(0, 30))])
    return rng.choice(pool, rng.choice([1, 8, 40, 300])), rng.choice(pool, (rng.integers(1, 9), *shape))


def replayed(draws, grids):
    lines = oracles.rows_of(grids.shape[1:]) + oracles.columns_of(grids.shape[1:])
    return [oracles.replay(grid, draws, lines) for grid in grids]


@given(seeds)
def test_puzzles_of_any_shape_side_by_side(desk, rng):
    puzzles = {str(place): random_puzzle(rng) for place in range(8)}
    desk.afresh("bingo", {name: made_up.puzzle_text(*puzzle) for name, puzzle in puzzles.items()})
    wins = {name: replayed(*puzzle) for name, puzzle in puzzles.items()}
    assert desk.by_input("bingo.results", STANDINGS) == {name: oracles.standings(one) for name, one in wins.items()}
    every = [(f"in/{name}", board, *win) for name, one in wins.items() for board, win in enumerate(one, 1)]
    assert desk.rows("select input, board, turn, number, score from bingo.wins order by all") == every
    firsts = {f"in/{name}": oracles.standings(one)[3] for name, one in wins.items()}
    assert desk.rows("select input, board, turn, number, score from bingo.winners order by all") == [
        win for win in every if win[2] and win[2] == firsts[win[0]]
    ]


def test_an_answer_does_not_depend_on_what_shares_the_batch(desk, rng):
    files = {str(place): made_up.puzzle_text(*random_puzzle(rng)) for place in range(8)} | {"4": "1,2\n\n1 2\n3\n"}
    desk.afresh("bingo", files)
    together = desk.by_input("bingo.results", STANDINGS)
    assert len(together) == 7
    for name, row in together.items():
        desk.afresh("bingo", {name: files[name]})
        assert desk.by_input("bingo.results", STANDINGS) == {name: row}


def test_a_file_larger_than_a_piece(desk, rng):
    draws, grids = rng.permutation(100), made_up.boards(rng, 20_000, (3, 3))
    desk.afresh("bingo", {"a": made_up.puzzle_text(draws, grids)})
    assert desk.rows(f"select {STANDINGS} from bingo.results") == [oracles.standings(replayed(draws, grids))]


def test_scores_are_exact_beyond_64_bits(desk):
    most = 2**31 - 1
    grid = np.full((4, 4), most - 1)
    grid[0] = most
    desk.afresh("bingo", {"a": made_up.puzzle_text([most], [grid])})
    assert desk.value("select first_score from bingo.results") == 12 * (most - 1) * most > 2**64
    assert desk.value("select score from bingo.wins") == 12 * (most - 1) * most


@given(seeds, st.sampled_from(["us75", "uk90", "own"]), st.booleans())
def test_halls_agree_with_a_replay(desk, monkeypatch, rng, rules, in_small_tiles):
    monkeypatch.setattr(blocks, "_BLOCK", 200 if in_small_tiles else 1 << 23)
    monkeypatch.setattr(turns, "_TILE", 300 if in_small_tiles else 1 << 20)
    params = {"cards": "deck.json", "rules": "uk90" if rules == "uk90" else "us75"}
    cards, prizes = made_up.us_cards(rng, 12), {"line": (US_LINES, 1)}
    if rules == "uk90":
        cards = made_up.uk_tickets(rng, 12)
        prizes = {name: (oracles.rows_of((3, 9)), need) for need, name in enumerate(["line", "two_lines", "house"], 1)}
    elif rules == "own":
        params["prizes"] = {
            "double": {"patterns": ["rows", "columns", "diagonals"], "need": 2},
            "stamp": {"patterns": ["XX.../XX.../...../...../....."], "rotate": True},
            "full": {"patterns": ["all"]},
        }
        stamps = [{(r, c), (r + 1, c), (r, c + 1), (r + 1, c + 1)} for r in (0, 3) for c in (0, 3)]
        prizes = {"double": (US_LINES, 2), "stamp": (stamps, 1), "full": ([set().union(*US_LINES)], 1)}
    cards[7] = cards[2]  # these two always tie
    games = [game[: rng.choice([3, 40, 90])] for game in made_up.games(rng, 5, 90 if rules == "uk90" else 75)]
    nights = {"a": games[:3], "b": games[3:]}
    desk.write(
        {"deck.json": json.dumps([{"serial": f"0{at}", "grid": one} for at, one in enumerate(cards.tolist(), 1)])}
    )
    desk.afresh(
        "bingo", {name: "".join(made_up.rows_text([game]) for game in some) for name, some in nights.items()}, **params
    )

    wins = {
        (f"in/{name}", number, prize): [oracles.replay(card, game, lines, need, free=0) for card in cards]
        for name, some in nights.items()
        for number, game in enumerate(some, 1)
        for prize, (lines, need) in sorted(prizes.items())
    }
    assert desk.rows(f"select input, game, prize, {STANDINGS} from bingo.results order by all") == [
        (*key, *oracles.standings(one)) for key, one in wins.items()
    ]
    every = [(*key, board, *win) for key, one in wins.items() for board, win in enumerate(one, 1)]
    assert desk.rows("from bingo.wins order by all") == every
    assert desk.rows("from bingo.winners order by all") == [
        (*win[:4], f"0{win[3]}", *win[4:]) for win in every if win[4] and win[4] == oracles.standings(wins[win[:3]])[3]
    ]


def test_lines_and_marks_show_how_one_ball_completes_two_lines(desk):
    card = np.arange(1, 76, 15) + np.arange(5)[:, None]
    card[2, 2] = 0
    desk.write({"deck.csv": made_up.deck_text(card[None])})
    desk.afresh("bingo", {"night": "B2,B3,B4,B5,I16,N31,G46,O61,B1\n"}, cards="deck.csv", rules="us75")
    assert desk.rows("select line, turn from bingo.lines where turn is not null order by all") == [
        ("column 1", 9),
        ("row 1", 9),
    ]
    assert desk.rows("select col, number, turn from bingo.marks where row = 3 order by col") == [
        (1, 3, 2),
        (2, 18, None),
        (3, None, 0),
        (4, 48, None),
        (5, 63, None),
    ]


@pytest.mark.parametrize(("need", "expected"), [(1, (0, None, None)), (2, (1, 7, 0))])
def test_a_line_of_free_cells_is_complete_before_the_first_ball(desk, need, expected):
    desk.write({"deck.json": "[[[0, 0], [0, 7]]]"})
    prizes = {"rows": {"patterns": ["rows"], "need": need}}
    desk.afresh("bingo", {"night": "7,3\n"}, cards="deck.json", rules="puzzle", prizes=prizes)
    for table in ("wins", "winners"):
        assert desk.rows(f"select turn, number, score from bingo.{table}") == [expected]
