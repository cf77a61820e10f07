import os

from psycopg.conninfo import conninfo_to_dict

_url = conninfo_to_dict(os.environ["DATABASE_URL"])
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": _url.pop("dbname"),
        "OPTIONS": _url,
    }
}
INSTALLED_APPS = ["pgaq.django", "shop"]
TASKS = {
    "default": {
        "BACKEND": "pgaq.django.backend.Backend",
        "OPTIONS": {"max_attempts": 2, "retry_delay": 0},
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
