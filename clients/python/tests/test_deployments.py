"""Workers in the places where they are deployed."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
from kit import INSERT, PATIENCE, rows, until
from psycopg.conninfo import conninfo_to_dict, make_conninfo

import pgaq

both_ways = pytest.mark.parametrize("lease", [None, "1m"], ids=["transactional", "leased"])

PGBOUNCER = shutil.which("pgbouncer", path=os.environ["PATH"] + os.pathsep + "/usr/sbin")


@pytest.fixture
def pooled_url(url):
    if not PGBOUNCER:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no pgbouncer")
    server = conninfo_to_dict(url)
    target = " ".join(f"{k}={server[k]}" for k in ("host", "port", "dbname", "user", "password"))
    # PgBouncer does not run as root, and so needs a folder that nobody can use too.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\npooled = {target}\n"
            f"[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = 6432\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
        )
        user = ["--user", "nobody"] if os.geteuid() == 0 else []
        with subprocess.Popen([PGBOUNCER, *user, folder / "pgbouncer.ini"]) as process:
            try:
                pooled = make_conninfo(host=name, port=6432, dbname="pooled", user=server["user"])
                until(lambda: psycopg.pq.PGconn.ping(pooled.encode()) == psycopg.pq.Ping.OK)
                yield pooled
            finally:
                process.kill()


@both_ways
def test_a_worker_runs_through_pgbouncer(lease, pooled_url, db, name, effects):
    app = pgaq.App(pooled_url)

    @app.queue(name, retry_delay=0).task(lease=lease)
    def write(job, n: int):
        job.connection.execute(INSERT, [n])
        return 1 / (n + job.attempt - 1)

    write.enqueue_many(db, [{"n": n} for n in range(12)])
    assert app.run(concurrency=3, drain=True) == pgaq.Summary(processed=12, failed=1)
    assert effects() == list(range(12))
    locks = """select from pg_locks l join pg_database d on d.oid = l.database
        where locktype = 'advisory' and datname = current_database()"""
    until(lambda: not rows(db, locks))


def test_a_worker_leaves_a_connection_that_has_become_read_only(app, db, queue):
    @queue.task
    def step_down(job):
        job.connection.execute("set default_transaction_read_only = on")
        return job.connection.info.backend_pid

    jobs = step_down.enqueue_many(db, [{}, {}])
    assert app.run(drain=True) == pgaq.Summary(processed=2, failed=0)
    assert len({app.job(db, job).result for job in jobs}) == 2


def test_a_role_with_queue_rights_only_can_enqueue_and_work(app, url, db, queue, caplog):
    app.declare(db)
    role = f"{db.info.user}_guest"
    guest = pgaq.App(make_conninfo(url, user=role))
    echo = guest.queue(queue.name, **queue.settings).task(name="echo")(lambda job, n: n)
    echo.schedule("@daily", {"n": 0})
    server = make_conninfo(os.environ["PGAQ_TEST_URL"], dbname=db.info.dbname)
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"create role {role} login password 'secret'")
        try:
            for right in ("enqueue", "dequeue"):
                db.execute("select pgaq.grant_queue(%s, %s, %s)", [queue.name, role, right])
            with guest.connect(autocommit=True) as connection:
                job = echo.enqueue(connection, n=7)
                guest.run(drain=True)
                assert guest.wait(connection, job, PATIENCE).result == 7
        finally:
            admin.execute(f"drop owned by {role}; drop role {role}")
    assert "schedules are left as they are" in caplog.text


@both_ways
def test_a_rate_limit_holds_a_worker_back(lease, app, db, name):
    queue = app.queue(name, rate_limit=2, rate_period="1 day")
    queue.task(name="t", lease=lease)(lambda job: None).enqueue_many(db, [{}] * 10)
    assert app.run(concurrency=3, drain=True, await_retries=False).processed in (1, 2)
