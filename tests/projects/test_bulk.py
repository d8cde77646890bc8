from annotation.models import Caption
from projects import bulk
from projects.models import Clip


def test_rows_are_stored_as_save_would_store_them(project, monkeypatch):
    monkeypatch.setattr(bulk, "ROWS_PER_STATEMENT", 2)  # The last statement has a single row.
    given = [
        {"offset": 1.5, "peaks": b"\0\1", "is_silent": True, "author": "100% 'sure'"},
        {"state": Clip.State.CUT},
        {},
        {},
        {"offset": 2.0},
    ]
    new_clip = bulk.row_maker(Clip)
    bulk.insert_rows(
        [new_clip(project_id=project.pk, name=str(n), **x) for n, x in enumerate(given)]
    )
    for number, values in enumerate(given):
        project.clips.create(name=f"saved {number}", **values)
    stored = list(project.clips.order_by("pk").values())
    assert [row.pop("name") for row in stored][:5] == list("01234")
    rows = [row | {"id": 0, "created_at": 0, "peaks": bytes(row["peaks"])} for row in stored]
    assert rows[:5] == rows[5:]


def test_json_and_derived_columns(project):
    own = {"project": project, "clip": project.clips.create(name="a.wav")}
    bulk.insert_rows(
        [
            Caption(**own, text="Rain", answers={"sounds": "雨"}, given_tokens=["Rain"]),
            Caption(**own, text="Wind"),
        ]
    )
    columns = ("searchable", "answers", "given_tokens", "events")
    assert list(project.captions.order_by("pk").values_list(*columns)) == [
        ("rain\n雨", {"sounds": "雨"}, ["Rain"], []),
        ("wind", {}, None, []),
    ]
