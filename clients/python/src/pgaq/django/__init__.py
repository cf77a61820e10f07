"""pgaq in a Django project. Add "pgaq.django" to INSTALLED_APPS, and put tasks in `tasks.py`.

from pgaq.django import app

@app.queue("mail").task
def receipt(job, order: int):
    Receipt.objects.create(order_id=order)      # commits with the job

receipt.enqueue(django.db.connection, order=1)
"""

from ._app import DjangoApp

app = DjangoApp()
"""The project's app. Its database is the one named by the setting PGAQ_DATABASE, or the default."""

__all__ = ["DjangoApp", "app"]
