import html
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import gridtally
import made_up
import oracles
from desk import GAME, PAIR, PROJECT
from gridtally.report import plots

NASTY = "<img src=x onerror=alert(1)>&$\\frac$"


def page(desk, *flags):
    desk.call("report", "--output", "page.html", *flags)
    return Path("page.html").read_text()


def words(desk, *flags):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page(desk, *flags))).split())


def test_slices_show_the_air_as_scipy_labels_it(desk, rng, monkeypatch):
    solid, drawn = made_up.rock(rng, (20, 30, 150), size=1.5), []
    desk.afresh("surface", {"a": made_up.list_text(solid, origin := (-70, 5, 1000))})
    monkeypatch.setattr(plots, "slice_through", lambda *arguments: drawn.append(arguments))
    page(desk)
    numbers = np.pad(oracles.pocket_numbers(solid), 1)
    kinds = np.pad(solid, 1) + 2 * (numbers > 0)
    x, y, z = np.subtract((*drawn[0][3], drawn[1][3][1]), origin) + 1
    assert numbers[z, y, x] == np.bincount(numbers.ravel())[1:].argmax() + 1
    assert [cells.tolist() for cells, *_ in drawn] == [kinds[z].tolist(), kinds[:, y].tolist(), kinds[:, :, x].tolist()]


def test_boards_show_their_marks_line_and_last_ball(desk):
    desk.afresh("bingo", {"a": "5,8,6,1,2\n\n1 2\n3 4\n\n5 6\n7 8\n"})
    cells = re.findall(r'<td class="(open|marked|line|ball)">(\d)', page(desk))
    assert " ".join(map("".join, cells)) == "line5 ball6 open7 line8 line1 ball2 open3 open4"
    assert "board 2 on call 3. Ball 6 makes column 2, row 1. Score 42." in words(desk)


def test_it_says_whether_the_run_was_verified(desk):
    desk.afresh("surface", {"a": PAIR})
    assert "Not verified" in words(desk)
    gridtally.verify()
    assert "Verified: it reproduced" in words(desk)
    os.remove("in/a")
    gridtally.verify()
    assert "inputs missing or unreadable: in/a" in words(desk)


@pytest.mark.parametrize(
    ("target", "files", "expected"),
    [
        ("surface", {"a": PAIR}, "No input has a sealed pocket"),
        ("surface", {"air.npy": np.zeros((1, 2, 3))}, "It has no pocket"),
        ("surface", {"a": "-2147483648,0,0\n2147483647,9,9"}, "only the 1,024 cells"),
        ("surface", {str(number): PAIR for number in range(30)}, "Pictured: 1 of 30 inputs"),
        ("surface", {"a": PAIR} | {str(number): "x" for number in range(120)}, "The first 100 of 120"),
        ("bingo", {"a": "9\n\n1 2\n3 4\n"}, "No board wins in any game"),
        ("bingo", {"a": GAME, "b": "1,2\n\n1 2\n\n2 1\n", "c": "9\n\n1 2"}, "won in 2 of 3 games"),
        ("bingo", {"a": made_up.puzzle_text(range(40), np.arange(1600).reshape(1, 40, 40))}, "it is not drawn"),
    ],
)
def test_odd_runs_give_sensible_pages(desk, target, files, expected):
    desk.afresh(target, files)
    assert expected in words(desk)


def test_a_replaced_table_costs_only_the_pictures(desk):
    desk.write({"in/a": PAIR, "r.sql": "select input, 7654321 as other from grids"})
    desk.job("{results: {sql: r.sql, needs: [grids]}}")
    gridtally.run("job.yaml")
    assert re.search("There are no pictures.*7,654,321", words(desk))


def test_input_chooses_what_is_pictured(desk):
    desk.afresh("surface", {"a": PAIR, "b": made_up.list_text(made_up.hollow_cube(3)), "bad": "x"})
    assert re.findall(r"<h4>(\S+?)[ <]", page(desk)) == ["in/b"]
    assert re.findall(r"<h4>(\S+?)[ <]", page(desk, "--input", desk.folder / "in/a")) == ["in/a"]
    for path, cause in (("a", "did you mean in/a?"), ("in/bad", "was rejected")):
        assert cause in desk.call("report", "--output", "page.html", "--input", path, status=2).err


@pytest.mark.skipif(not shutil.which("chromium") and "REQUIRE_BROWSER" not in os.environ, reason="needs Chromium")
def test_in_a_browser_it_stands_alone_fits_and_keeps_names_as_text(desk, rng):
    deck = made_up.deck_text(made_up.uk_tickets(rng, 1), "ABCDEFGHI").replace("000001", "<b>serial</b>")
    desk.write({"deck.csv": deck, "games": made_up.rows_text(made_up.games(rng, 9, 90))})
    desk.afresh("surface", {NASTY: made_up.droplet_text(rng), "long" * 60: "1,2,<i>3</i>"})
    gridtally.run("bingo", ["games"], params={"cards": "deck.csv", "rules": "uk90"})
    gridtally.run(PROJECT / "config/examples.yaml")
    page(desk)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab, events = browser.new_context(offline=True).new_page(), []
        tab.on("console", lambda message: events.append(message.text))
        tab.on("request", lambda request: request.url.startswith(("file:", "data:")) or events.append(request.url))
        tab.goto((desk.folder / "page.html").as_uri())
        for width in (1280, 360):
            tab.set_viewport_size({"width": width, "height": 800})
            assert tab.evaluate("document.documentElement.scrollWidth") <= width
        assert tab.evaluate("document.images.length > 9 && [...document.images].every(image => image.naturalWidth)")
        text = tab.inner_text("body")
    assert all(name in text for name in (NASTY, "<b>serial</b>", "<i>3</i>"))
    assert events == []
