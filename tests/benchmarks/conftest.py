from tests.earmark.statistics.conftest import quick_garbage_collection  # noqa: F401
