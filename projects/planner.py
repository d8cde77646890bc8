"""Keeps the statistics fresh by which the database chooses how to run a query."""

from django.db import connection
from django.db.models import Model

from projects.transactions import short_transaction

# Smaller tables are left alone. Every plan is quick on them, and statistics that call a table tiny
# would mislead once it has grown.
LARGE_TABLE = 5_000
SAMPLED_ROWS = 20_000  # Of each of SQLite's indexes. It holds the write lock while it reads them.


def refresh_statistics(*models: type[Model]) -> None:
    """Call it after writing many rows to these models' tables.

    SQLite never gathers statistics by itself, and PostgreSQL does so only a minute or more later.
    """
    for model in models:
        if model._base_manager.all()[LARGE_TABLE:].exists():
            with short_transaction(), connection.cursor() as cursor:
                if connection.vendor == "sqlite":
                    cursor.execute(f"PRAGMA analysis_limit={SAMPLED_ROWS}")
                cursor.execute(f"ANALYZE {connection.ops.quote_name(model._meta.db_table)}")
