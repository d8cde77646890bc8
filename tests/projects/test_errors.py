import pytest

from earmark.messages import shortened
from tests.factories import api_of


@pytest.mark.parametrize(("count", "last"), [(20, "19"), (21, "And 1 more.")])
def test_a_list_stops_at_twenty(count, last):
    assert [*map(str, shortened(range(count)))][19:][-1] == last


def start_import(admin, left_out):
    url = "/api/v1/projects/ward/imports/"
    return api_of(admin).post(url, {"left_out": left_out}, content_type="application/json")


def test_the_api_names_twenty_errors_and_counts_the_rest(admin):
    errors = start_import(admin, ["a.csv", *[None] * 500]).json()
    assert list(errors["left_out"]) == [str(place) for place in range(1, 21)]
    assert errors["left_out"]["1"] == ["This field may not be null."]
    assert errors["more_errors"] == 480
    assert "more_errors" not in start_import(admin, [None] * 20).json()


def test_a_body_with_too_many_values_is_not_validated(admin):
    reply = start_import(admin, [None] * 150_000)
    assert reply.status_code == 400
    assert reply.json() == {"detail": "This JSON has 150,002 values. A request may have 30,000."}
