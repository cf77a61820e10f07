import contextlib

import django
from django.db import IntegrityError, connection, transaction

import pgaq
from pgaq.django import app

from .models import Receipt

if django.VERSION >= (6,):
    from django.tasks import task
else:
    from django_tasks import task

mail = app.queue("mail", max_attempts=1)
committed = []


@mail.task
def receipt(job, order: int, then: str = ""):
    Receipt.objects.create(order=order, lines=[order])
    transaction.on_commit(lambda: committed.append(Receipt.objects.get(order=order).lines))
    with contextlib.suppress(IntegrityError), transaction.atomic():
        Receipt.objects.create(order=order)
    if then == "fail":
        raise pgaq.GiveUp("no")
    if then == "set_rollback":
        transaction.set_rollback(True)
    return Receipt.objects.get(order=order).made_at.tzname()


@mail.task
async def async_receipt(job, order: int, then: str = ""):
    await Receipt.objects.acreate(order=order)
    if then == "fail":
        raise pgaq.GiveUp("no")


@mail.task
def isolation(job):
    with connection.cursor() as cursor:
        return cursor.execute("show transaction_isolation").fetchone()[0]


@app.queue("exports", max_attempts=1).task(lease="1m")
def export(job, order: int):
    Receipt.objects.create(order=order)
    raise pgaq.GiveUp("a leased job's ORM commits by itself")


@task(takes_context=True)
def divide(context, a, b=1):
    Receipt.objects.create(order=a * 10 + context.attempt)
    return a / b


@task(priority=10)
async def urgent():
    return await Receipt.objects.acount()
