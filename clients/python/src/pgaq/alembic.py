"""Operations for an Alembic migration.

def upgrade() -> None:
    pgaq.alembic.install()
"""

from alembic import op
from sqlalchemy import text

from . import schema


def install(*, oracle: bool = False) -> None:
    """Installs pgaq in the migration's transaction, or upgrades it to this package's release."""
    context = op.get_context()
    if context.as_sql:
        context.impl.static_output(schema.script(oracle=oracle))
        return
    connection = op.get_bind()
    oracle = oracle or bool(connection.scalar(text(schema.HAS_ORACLE_LAYER)))
    # op.execute would take `:name` for a parameter. Without the option, the driver would take `%`.
    for statement in schema.statements(oracle=oracle):
        connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
