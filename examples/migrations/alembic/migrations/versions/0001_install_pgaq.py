"""Installs pgaq and declares a queue.

The script beside this file is the output of `pgaq install --print --no-transaction`.
"""

from pathlib import Path

from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    script = Path(__file__).with_suffix(".sql").read_text(encoding="utf-8")
    # op.execute would take `:name` for a parameter. Without the option, the driver would take `%`.
    op.get_bind().exec_driver_sql(script, execution_options={"no_parameters": True})
    op.execute("select pgaq.create_queue('emails', retry_delay => '10 s', if_not_exists => true)")
