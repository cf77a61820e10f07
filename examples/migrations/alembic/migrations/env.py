"""An ordinary Alembic environment, for the database in DATABASE_URL. pgaq needs nothing in it."""

import os

from alembic import context
from sqlalchemy import create_engine, make_url

url = make_url(os.environ["DATABASE_URL"]).set(drivername="postgresql+psycopg")
with create_engine(url).connect() as connection:
    # An upgrade of pgaq pauses its callers until the commit, so each migration commits by itself.
    context.configure(connection=connection, transaction_per_migration=True)
    with context.begin_transaction():
        context.run_migrations()
