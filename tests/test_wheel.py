"""What is installed from a wheel works without the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from desk import PROJECT


def test_the_wheel_runs_both_pipelines_and_the_report(desk):
    for name in ("pipelines", "sql", "config"):
        shutil.copytree(PROJECT / name, f"source/{name}", ignore=shutil.ignore_patterns("*.egg-info", "__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(PROJECT / name, "source")
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile"]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "--target", "site", "./source"], check=True)
    shutil.rmtree("source")

    # Without `site`, the editable install's import hook is not set up.
    path = os.pathsep.join([str(Path("site").absolute()), sysconfig.get_path("purelib")])
    for arguments in (["run", PROJECT / "config/examples.yaml"], ["runs"], ["report", "--output", "page.html"]):
        subprocess.run([sys.executable, "-S", "-m", "gridtally", *arguments], env={"PYTHONPATH": path}, check=True)
    assert desk.by_input("droplets.results", "exterior_faces")["example.txt"] == (58,)
    assert desk.by_input("puzzles.results", "last_score")["example.txt"] == (1924,)
