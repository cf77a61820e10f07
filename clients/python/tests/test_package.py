"""The package as a user gets it: installed, and run outside the checkout."""

import os
import re
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from kit import rows

PACKAGE = Path(__file__).parent.parent

OPTIONAL = "alembic asyncpg django opentelemetry psycopg2 pydantic pytest sqlalchemy"


@pytest.fixture
def python(tmp_path):
    """An interpreter that can import the package, and none of its optional companions."""
    if os.environ.get("PGAQ_FULL"):
        venv.create(tmp_path / "venv", with_pip=True)
        subprocess.check_call([tmp_path / "venv/bin/pip", "install", "--quiet", PACKAGE])
        return tmp_path / "venv/bin/python"
    # A program's own folder is searched first.
    for name in OPTIONAL.split():
        (tmp_path / f"{name}.py").write_text("raise ModuleNotFoundError(__name__)")
    return sys.executable


def test_the_readmes_example_runs(python, tmp_path, url, db):
    def run(*arguments):
        environment = {**os.environ, "DATABASE_URL": url, "PYTHONPATH": ""}
        command = [python, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    example = re.search(r"```python\n(.*?)```", (PACKAGE / "README.md").read_text(), re.DOTALL)[1]
    (tmp_path / "first.py").write_text(example)
    assert run("first.py") == "receipt for order 1\n"
    assert rows(db, "select * from receipts") == [(1,)]

    (tmp_path / "tasks.py").write_text(example.partition("app.run(")[0])
    printed = run("-m", "pgaq", "tasks:app", "--drain", "--timeout", "5m")
    assert printed == "receipt for order 1\nJobs processed: 1. Failed attempts: 0.\n"
