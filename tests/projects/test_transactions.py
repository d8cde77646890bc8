"""Long work lets others write between its transactions, and pauses for no one else."""

import threading
import time

import pytest
from django.db import OperationalError, connection, transaction

from projects import transactions
from projects.models import Project
from projects.transactions import short_transaction

pytestmark = [
    pytest.mark.skipif(connection.vendor != "sqlite", reason="shares SQLite's one lock"),
    pytest.mark.django_db(transaction=True),
]


def rename_in_a_thread(errors):
    def rename():
        try:
            Project.objects.update(name="Renamed")
        except OperationalError as error:
            errors.append(str(error))
        connection.close()

    thread = threading.Thread(target=rename)
    thread.start()
    return thread


def test_whoever_waits_writes_before_the_next_batch(project, monkeypatch):
    monkeypatch.setattr(transactions, "STILL_WAITING_SECONDS", 0.4)  # The machine may be busy.
    with short_transaction():
        thread = rename_in_a_thread(errors := [])
        while thread.is_alive() and not transactions.is_anyone_waiting():
            time.sleep(0.01)
    with short_transaction():
        assert Project.objects.get().name == "Renamed"
    thread.join()
    assert not errors


def test_long_work_never_pauses_on_an_idle_site(project, monkeypatch):
    time.sleep(transactions.STILL_WAITING_SECONDS)
    monkeypatch.setattr(time, "sleep", pytest.fail)
    for number in range(3):
        with short_transaction():
            Project.objects.update(name=number)
    assert Project.objects.get().name == "2"


def test_a_wait_ends_at_the_timeout(project, monkeypatch):
    monkeypatch.setitem(connection.settings_dict["OPTIONS"], "timeout", 0.1)
    with transaction.atomic():
        rename_in_a_thread(errors := []).join()
    assert errors == ["database is locked"]
