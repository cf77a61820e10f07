"""Installs pgaq and declares a queue.

The script beside this file is the output of `pgaq install --print --no-transaction`.
"""

from pathlib import Path

from django.db import migrations

SCRIPT = Path(__file__).with_suffix(".sql").read_text(encoding="utf-8")


class Migration(migrations.Migration):
    operations = (
        # Given no parameters, RunSQL leaves `%` alone.
        migrations.RunSQL(SCRIPT),
        migrations.RunSQL(
            "select pgaq.create_queue('emails', retry_delay => '10 s', if_not_exists => true)"
        ),
    )
