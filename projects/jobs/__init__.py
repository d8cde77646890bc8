"""Background jobs, run by a Celery worker or inside a command."""
