"""Decks, rules and files of games as people save them."""

import json

import numpy as np
import pytest

import gridtally
import made_up

CARDS = made_up.us_cards(np.random.default_rng(75), 3)
DECK = made_up.deck_text(CARDS)
HEADER, *ROWS = (line.split(",") for line in DECK.splitlines())
SERIALS = ["000001", "000002", "000003"]


def table(rows, separator=",", ending="\n"):
    return "".join(separator.join(row) + ending for row in rows)


def play(desk, deck=DECK, games="1,2,3\n", name="deck.csv", rules="us75", **params):
    desk.write({name: deck})
    return desk.afresh(
        "bingo", games if isinstance(games, dict) else {"games": games}, cards=name, rules=rules, **params
    )


def changed(card, row, column, number):
    cards = CARDS.copy()
    cards[card, row, column] = number
    return made_up.deck_text(cards)


DECKS = {
    "clean": DECK,
    "semicolons, bom and crlf": "\ufeff" + table([HEADER, *ROWS], ";", "\r\n"),
    "tabs in lower case": table([HEADER, *ROWS], "\t").lower(),
    "spaces": table([HEADER, *ROWS], ", "),
    "quotes": table([f'"{field}"' for field in row] for row in [HEADER, *ROWS]),
    "title and empty rows": f"Friday's deck{',' * 25}\n{',' * 25}\n{DECK}{',' * 25}\n\n",
    "columns in another order": table(row[::-1] for row in [HEADER, *ROWS]),
    "another column": table([[*HEADER, "colour"], *([*row, "blue"] for row in ROWS)]),
    "comments": DECK.replace("000002", "# printed in May, June\n000002"),
    "no header": table(ROWS),
    "plain header": table([["card", *(f"cell{place}" for place in range(25))], *ROWS]),
    "zero for free": DECK.replace("FREE", "0"),
    "nothing for free": DECK.replace("FREE", ""),
    "decimals": table([HEADER, *([row[0], *(f"{cell}.0" for cell in row[1:])] for row in ROWS)]).replace("FREE.0", ""),
    "no serials": table(row[1:] for row in ROWS),
    "no serials.json": json.dumps(CARDS.tolist()).replace(" 0,", " null,"),
    "cards.json": json.dumps(
        [{"Serial": one, "Grid": card.tolist()} for one, card in zip(SERIALS, CARDS, strict=True)]
    ),
}


@pytest.mark.parametrize("form", DECKS)
def test_every_form_gives_the_same_deck(desk, form):
    play(desk, DECKS[form], name=form)
    cells = desk.value("select list(coalesce(number, 0) order by board, row, col) from bingo.cells")
    assert cells == CARDS.ravel().tolist()
    serials = desk.value("select list(serial order by board) from bingo.cards")
    assert serials == ([None] * 3 if form.startswith("no serials") else SERIALS)


@pytest.mark.parametrize("header", [True, False])
def test_blanks_at_the_ends_of_tickets_stay_in_place(desk, rng, header):
    tickets = made_up.uk_tickets(rng, 30)
    text = made_up.deck_text(tickets, "ABCDEFGHI").replace("FREE", "")
    play(desk, text if header else text.partition("\n")[2], rules="uk90")
    cells = desk.value("select list(coalesce(number, 0) order by board, row, col) from bingo.cells")
    assert cells == tickets.ravel().tolist()


BAD_DECKS = {
    "card 000001 is transposed": made_up.deck_text(CARDS.transpose(0, 2, 1)),
    f"card 000002 has {CARDS[1, 1, 0]} twice": changed(1, 0, 0, CARDS[1, 1, 0]),
    "card 000003 has 16 in column 1": changed(2, 0, 0, 16),
    "card 000003 has a blank in row 1, column 2": changed(2, 0, 1, 0),
    "must be free": changed(0, 2, 2, min(set(range(31, 46)) - set(CARDS[0].ravel()))),
    "two cards have the serial 000001": DECK.replace("000002", "000001"),
    "card 000001 has `FRE`": DECK.replace("FREE", "FRE"),
    "line 3: card 000002 has 25 fields": table([HEADER, ROWS[0], ROWS[1][:-1]]),
    "2 columns B1": DECK.replace("I1", "B1"),
    "line 3: has a card that starts with `#`": DECK.replace("000002", "# 000002"),
    "is not UTF-8": DECK.replace("000002", "é").encode("cp1252"),
    "as plain numbers": table([[ROWS[0][0], *map("".join, zip("BINGO" * 5, ROWS[0][1:], strict=True))]] * 2),
    "holds no card": table([HEADER]),
}


@pytest.mark.parametrize("cause", BAD_DECKS)
def test_a_bad_deck_stops_the_run_and_names_the_card(desk, cause):
    with pytest.raises(gridtally.UsageError, match=cause):
        play(desk, BAD_DECKS[cause])


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"rules": None}, "`cards` needs `rules`"),
        ({"rules": "us76"}, "none of puzzle, uk90, us75"),
        ({"prizes": {"tiny": {"patterns": ["X./.X"]}}}, "prize `tiny` .* does not fit a board of 5 x 5"),
        ({"prizes": {"odd": {"patterns": ["zigzag"]}}}, "prize `odd`"),
        ({"prizes": {"many": {"patterns": ["rows"], "need": 6}}}, "prize `many` needs 6 lines"),
    ],
)
def test_wrong_rules_or_prizes_stop_the_run(desk, params, cause):
    with pytest.raises(gridtally.UsageError, match=cause):
        play(desk, **params)


def test_every_form_gives_the_same_games(desk):
    forms = {
        "clean": "1,20,75\n46\n",
        "letters": "B1,i-20,O 75\nG46",
        "spaces": "B1 I20 O75\r\n\r\nG46\r\n",
        "spreadsheet": "\ufeffFriday 7 May;;;\nball1;ball2;ball3;ball4\n1;20;75;\n46;;;\n;;;\n",
        "comments": "# early session\n1, 20, 75 # stopped\n46\t# too\n",
    }
    assert not play(desk, games=forms).rejected
    found = desk.rows("select input[4:], list((game, turn, number) order by game, turn) from bingo.draws group by 1")
    assert dict(found) == {form: [(1, 1, 1), (1, 2, 20), (1, 3, 75), (2, 1, 46)] for form in forms}


def test_a_long_file_of_games_names_the_first_bad_line(desk, rng):
    lines = made_up.rows_text(made_up.games(rng, 9000)).splitlines()
    files = {"good": "\n".join(lines), "bad": "\n".join([*lines[:8000], "7,8,7", *lines[8000:], "99"])}
    assert play(desk, games=files).rejected == {"in/bad": "line 8001: ball 7 is drawn twice"}
    assert desk.rows("select max(game), count(*) from bingo.draws") == [(9000, 9000 * 75)]


def test_a_bad_game_rejects_its_file_and_names_the_line(desk):
    causes = {
        "1,2\n\n3,4,3\n": "line 3: ball 3 is drawn twice",
        "1,2\n76\n": "line 2: ball 76 is not from 1 to 75",
        "# note\n0\n": "line 2: ball 0 is not from 1 to 75",
        "B1,B16\n": "line 1: `B16` has the wrong letter: 16 is under I",
        "1,2\n3,four\n": "line 2: `four` is not a whole number",
        "1,2\n#REF!,4\n": "line 2: `#REF!`",
        "1, 2, #N/A, 4\n": "line 1: `#N/A`",
        "\n": "holds no game",
    }
    run = play(desk, games={str(place): text for place, text in enumerate(causes)} | {"good": "1\n"})
    for place, cause in enumerate(causes.values()):
        assert run.rejected[f"in/{place}"].startswith(cause)
    assert desk.by_input("bingo.results", "never_won, first_board, first_winners") == {"good": (3, None, 0)}
