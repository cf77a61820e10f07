import sys
from datetime import timedelta
from pathlib import Path

import django
import psycopg
import pytest
from django.core.management import call_command
from django.db import connection, connections, transaction
from django.utils import timezone

from pgaq.django import app
from pgaq.testing import Jobs


@pytest.fixture(scope="module")
def project(new_database):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DATABASE_URL", new_database())
        patch.setenv("DJANGO_SETTINGS_MODULE", "settings")
        patch.syspath_prepend(Path(__file__).with_name("django_project"))
        django.setup()
        call_command("migrate", run_syncdb=True, verbosity=0)
        yield sys.modules["shop.tasks"]
    connections.close_all()


@pytest.fixture
def tasks(project):
    project.Receipt.objects.all().delete()
    project.committed.clear()
    return project


def orders(tasks):
    return sorted(tasks.Receipt.objects.values_list("order", flat=True))


def test_migrate_installs_and_declares(tasks):
    with connection.cursor() as cursor:
        cursor.execute("select name, max_attempts from pgaq.queues where kind <> 'exception'")
        assert sorted(cursor) == [("default", 2), ("exports", 1), ("mail", 1)]


def test_the_orm_commits_with_the_job(tasks):
    with transaction.atomic():
        tasks.receipt.enqueue(connection, order=9)
        transaction.set_rollback(True)
    job = tasks.receipt.enqueue(connection, order=1)
    tasks.receipt.enqueue(connection, order=2, then="fail")
    tasks.receipt.enqueue(connection, order=3, then="set_rollback")
    tasks.receipt.enqueue(connection, order=4)
    tasks.async_receipt.enqueue(connection, order=5, then="fail")
    tasks.async_receipt.enqueue(connection, order=6)
    tasks.export.enqueue(connection, order=7)
    assert call_command("pgaq_worker", "--drain") == "Jobs processed: 3. Failed attempts: 4."
    assert orders(tasks) == [1, 4, 6, 7]
    assert tasks.committed == [[1], [4]]
    assert app.job(connection, job).result == "UTC"


def test_the_projects_isolation_level_holds_for_handlers(tasks, monkeypatch):
    options = connection.settings_dict["OPTIONS"]
    monkeypatch.setitem(options, "isolation_level", psycopg.IsolationLevel.SERIALIZABLE)
    jobs = tasks.isolation.enqueue_many(connection, [{}, {}])
    call_command("pgaq_worker", "--drain", "--queue", "mail")
    assert [app.job(connection, job).result for job in jobs] == ["serializable"] * 2


def test_the_tasks_api(tasks):
    good, bad = tasks.divide.enqueue(6, b=2), tasks.divide.enqueue(7, 0)
    later = tasks.divide.using(run_after=timezone.now() + timedelta(hours=1)).enqueue(8)
    urgent = tasks.urgent.enqueue()
    call_command("pgaq_worker", "--drain", "--queue", "default")

    assert orders(tasks) == [61]
    for result in (good, bad, later, urgent):
        result.refresh()
    assert (good.status, good.return_value, good.attempts) == ("SUCCESSFUL", 3, 1)
    assert good.enqueued_at <= good.started_at <= good.finished_at
    assert (bad.status, bad.attempts) == ("FAILED", 2)
    assert [error.exception_class for error in bad.errors] == [ZeroDivisionError] * 2
    assert (later.status, urgent.return_value) == ("READY", 0)
    found = [tasks.divide.get_result(result.id) for result in (good, bad, later)]
    assert [(r.args, r.kwargs) for r in found] == [([6], {"b": 2}), ([7, 0], {}), ([8], {})]
    for unknown in ("999999", "x"):
        with pytest.raises(Exception, match=unknown) as caught:
            tasks.divide.get_result(unknown)
        assert caught.typename == "TaskResultDoesNotExist"


def test_jobs_run_inline_as_in_a_testcase(tasks):
    with transaction.atomic():
        jobs = Jobs(app, connection)
        tasks.receipt.enqueue(connection, order=1)
        tasks.async_receipt.enqueue(connection, order=2)
        tasks.divide.enqueue(3)
        jobs.assert_enqueued(tasks.receipt, order=1)
        jobs.run()
        assert orders(tasks) == [1, 2, 31]
        transaction.set_rollback(True)
    assert orders(tasks) == []
