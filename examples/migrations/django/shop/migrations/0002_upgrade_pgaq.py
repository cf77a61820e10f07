"""Upgrades pgaq.

The script beside this file is the new release's `pgaq install --print --no-transaction`.
"""

from pathlib import Path

from django.db import migrations

SCRIPT = Path(__file__).with_suffix(".sql").read_text(encoding="utf-8")


class Migration(migrations.Migration):
    dependencies = (("shop", "0001_install_pgaq"),)
    operations = (migrations.RunSQL(SCRIPT),)
