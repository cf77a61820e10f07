"""The fixture `pgaq_jobs`. It needs a fixture `pgaq_app` of yours, that gives your App."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

from .testing import Jobs

if TYPE_CHECKING:
    from ._app import App


@pytest.fixture(scope="session")
def _pgaq_installed_in() -> set[str]:
    return set()


@pytest.fixture
def pgaq_jobs(pgaq_app: App, _pgaq_installed_in: set[str]) -> Iterator[Jobs]:
    """The app's jobs, on an autocommit connection. Every queue of the database is emptied first."""
    if pgaq_app.url not in _pgaq_installed_in:
        pgaq_app.install()
        _pgaq_installed_in.add(pgaq_app.url)
    with pgaq_app.connect(autocommit=True) as connection:
        pgaq_app.declare(connection)
        jobs = Jobs(pgaq_app, connection)
        jobs.reset()
        yield jobs
