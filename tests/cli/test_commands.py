import os
import pty
import subprocess
import termios
from pathlib import Path

import pytest

import gridtally
from desk import PAIR, PROJECT
from gridtally import cli

NAMES = [module.__name__.rpartition(".")[2] for module in cli.COMMANDS]


@pytest.mark.parametrize("name", NAMES)
def test_each_command_has_an_example_and_is_in_the_manual(desk, name):
    assert f"examples:\n  gridtally {name}" in desk.call(name, "--help").out
    assert f"| `gridtally {name}" in (PROJECT / "docs/commands.md").read_text()


def imported(desk, *arguments):
    script = "import sys; from gridtally.cli import main; main(); print(*sys.modules)"
    return set(desk.python(script, *arguments).stdout.split())


def test_commands_import_only_what_they_use(desk):
    desk.write({"a": PAIR})
    assert not imported(desk, "--help") & {"polars", "duckdb", "numpy"}
    run = imported(desk, "run", "surface", "a")
    assert "polars" in run
    assert not run & {"dask", "distributed", "matplotlib", "nibabel", "tifffile", "pyarrow"}
    assert "polars" not in imported(desk, "sql", "from surface.results")


def test_the_examples_give_the_published_answers(desk):
    desk.call("run", PROJECT / "config/examples.yaml")
    assert desk.by_input("droplets.results", "total_faces, exterior_faces")["example.txt"] == (64, 58)
    assert desk.by_input("puzzles.results", "first_score, last_score")["example.txt"] == (4512, 1924)


def test_many_inputs_get_a_summary_and_python_stays_quiet(desk):
    desk.write({f"in/{number}": PAIR for number in range(30)})
    gridtally.run("surface", ["in"])
    assert tuple(desk.capture.readouterr()) == ("", "")
    printed = desk.call("run", "surface", "in").out
    assert "30 inputs: 0 computed, 30 reused" in printed
    assert "gridtally sql 'from surface.results'" in printed
    assert "in/7" not in printed


def test_a_file_s_name_cannot_steer_the_terminal(desk):
    desk.write({"in/\x1b[2Jgood": PAIR, "in/\x1b[2Jbad": "x"})
    printed = desk.call("run", "surface", "in", status=4)
    assert "\x1b" not in printed.out + printed.err


def test_long_work_shows_a_bar_at_a_terminal(desk):
    desk.write({"in/a": PAIR, "hold": ""})
    desk.waiting_job()
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with desk.spawn("run", "job.yaml", stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"mine: computing" not in shown:
            shown += os.read(screen, 1000)
        os.remove("hold")
        assert "Published run 1" in process.communicate()[0]
    os.close(screen)


def test_tables_says_what_a_row_is(desk):
    desk.write({"a": PAIR})
    gridtally.run("surface", ["a"])
    assert "surface.voxels: one row is a solid voxel\n    input varchar, x bigint" in desk.call("tables").out


def test_the_crontab_line_works_in_a_bare_environment(desk):
    desk.write({"50% o'clock/in/a": PAIR, "50% o'clock/in/bad": "x"})
    desk.write({"50% o'clock/job.yaml": "pipelines: {mine: {extends: surface, inputs: [in]}}"})
    line = desk.call("schedule", "50% o'clock/job.yaml", "--cron", "*/5 3 * * mon-fri").out
    command = line.removeprefix("*/5 3 * * mon-fri ")
    assert "%" not in command.replace(r"\%", "")
    subprocess.run(["/bin/sh", "-c", command.replace(r"\%", "%")], cwd="/", env={"PATH": "/usr/bin:/bin"}, check=True)
    assert desk.rows("select status, reproduced from runs join verifications using (run)") == [("partial", True)]


@pytest.mark.parametrize("when", ["0 3 * *", "60 3 * * *", "0 3 * * *; ls", "@often"])
def test_a_wrong_schedule_is_refused(desk, when):
    desk.job()
    assert "--cron" in desk.call("schedule", "job.yaml", "--cron", when, status=2).err
    assert not Path("out").exists()
