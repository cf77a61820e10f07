from typing import Any

from django.apps import AppConfig
from django.db import connections
from django.db.models.signals import post_migrate, pre_migrate
from django.utils.module_loading import autodiscover_modules

from .. import schema
from . import app


class PgaqConfig(AppConfig):
    name = "pgaq.django"
    label = "pgaq"

    def ready(self) -> None:
        pre_migrate.connect(install, sender=self)
        post_migrate.connect(declare, sender=self)


def install(using: str, **_: Any) -> None:
    """Each `migrate` begins by installing or upgrading pgaq, so every migration can use it."""
    if using == app.alias:
        with app.connect(autocommit=True) as connection:
            schema.install(connection)


def declare(using: str, **_: Any) -> None:
    if using == app.alias:
        load_tasks()
        app.declare(connections[using])


def load_tasks() -> None:
    """Imports the module `tasks` of each installed app, and sets up the backends of TASKS."""
    from django.conf import settings
    from django.utils.module_loading import import_string

    autodiscover_modules("tasks")
    for alias, parameters in getattr(settings, "TASKS", {}).items():
        if parameters["BACKEND"] == "pgaq.django.backend.Backend":
            import_string(parameters["BACKEND"])(alias, parameters)
