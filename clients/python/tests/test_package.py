"""The package as a user gets it: built, and installed bare outside the checkout."""

import os
import re
import subprocess
import sys
import venv
from pathlib import Path

from kit import rows

PACKAGE = Path(__file__).parent.parent


def test_the_readmes_example_runs(tmp_path, url, db):
    def run(*command, cwd=tmp_path):
        environment = {**os.environ, "DATABASE_URL": url, "PYTHONPATH": ""}
        return subprocess.check_output(command, cwd=cwd, env=environment, text=True)

    # By way of an sdist, which must carry the SQL since it has no checkout around it.
    run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path, cwd=PACKAGE)
    [sdist] = tmp_path.glob("*.tar.gz")
    pip = sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"
    run(*pip, "wheel", "--no-deps", "--no-build-isolation", sdist)
    [wheel] = tmp_path.glob("*.whl")
    venv.create(tmp_path / "venv", symlinks=True)
    python = tmp_path / "venv/bin/python"
    run(*pip, "--python", python, "install", "--no-compile", wheel)

    example = re.search(r"```python\n(.*?)```", (PACKAGE / "README.md").read_text(), re.DOTALL)[1]
    (tmp_path / "first.py").write_text(example)
    assert run(python, "first.py") == "receipt for order 1\n"
    assert rows(db, "select * from receipts") == [(1,)]

    (tmp_path / "tasks.py").write_text(example.partition("app.run(")[0])
    printed = run(python, "-m", "pgaq", "tasks:app", "--drain", "--timeout", "5m")
    assert printed == "receipt for order 1\nJobs processed: 1. Failed attempts: 0.\n"
