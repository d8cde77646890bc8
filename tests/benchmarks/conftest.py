import gc

import pytest


@pytest.fixture(autouse=True)
def quick_garbage_collection():
    """statsmodels collects all garbage at each Holm correction, and simulations make thousands."""
    gc.freeze()
    yield
    gc.unfreeze()
