"""Follows a page of the manual as a reader would. `python tests/manual.py` writes today's output into the pages.

A fenced block below a line that ends in "`name.ext`:" is that file. Of the others, `console` blocks are run in a shell,
`sql` blocks against the store `out`, and `python` blocks as scripts.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from desk import COMMAND, PROJECT

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
_BLOCK = re.compile(
    r"(?:`(?P<file>[\w./]+\.\w+)`:\n\n)?^```(?P<kind>\w+)\n(?P<text>.*?)^```$", re.MULTILINE | re.DOTALL
)


def followed(page, folder):
    """The page's text, with the output that its commands give in this empty folder."""
    for name in ("data", "config"):
        shutil.copytree(PROJECT / name, folder / name)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(*command, check=True):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, cwd=folder, env=environment, check=False, **options)
        assert not (check and done.returncode), done.stdout
        return done.stdout

    def follow(block):
        if block["file"]:
            (folder / block["file"]).write_text(block["text"])
        elif block["kind"] == "sql":
            run(*COMMAND, "sql", "--", block["text"])
        elif block["kind"] == "python":
            run(sys.executable, "-c", block["text"])
        elif block["kind"] == "console":
            commands = re.findall(r"^\$ (.*)", block["text"], re.MULTILINE)
            session = "".join(
                f"$ {one}\n{run('sh', '-c', one, check=False).rstrip()}".rstrip() + "\n" for one in commands
            )
            return f"```console\n{session}```"
        return block[0]

    return _BLOCK.sub(follow, page.read_text())


if __name__ == "__main__":
    for page in PAGES:
        with tempfile.TemporaryDirectory() as folder:
            page.write_text(followed(page, Path(folder)))
