from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from pgaq._command import add_worker_arguments, run_worker
from pgaq.django import app
from pgaq.django.apps import load_tasks


class Command(BaseCommand):
    help = "Runs the project's pgaq tasks, and those of Django's Tasks API."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_worker_arguments(parser)

    def handle(self, **arguments: Any) -> str:
        load_tasks()
        return run_worker(app, arguments)
