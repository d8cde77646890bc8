import gc

import pytest


@pytest.fixture(autouse=True, scope="module")
def quick_garbage_collection():
    """statsmodels collects all garbage at each Holm correction, and these tests make thousands."""
    import earmark.statistics.scale  # noqa: F401

    gc.freeze()
    yield
    gc.unfreeze()
