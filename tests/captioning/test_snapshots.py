import pytest

from annotation.dataset.merges import merge_tags
from annotation.dataset.selection import select
from annotation.models import Caption
from annotation.rating.flags import flag_clip
from annotation.supervision.review import rule_on
from captioning.snapshots.freezing import take_snapshot
from earmark.errors import InputError
from projects.models import Clip
from tests.factories import client_of, make_caption, make_clip


def add_clips(project, count, **fields):
    return [
        make_clip(project, media=False, captions=["a door " + "slams " * (n % 5)], **fields)
        for n in range(count)
    ]


def test_later_edits_do_not_reach_a_snapshot(admin):
    clip = make_clip(admin.project, captions=["A door slams."])
    snapshot = take_snapshot(actor=admin)
    clip.captions.get().revise(text="A cat purrs.", answers={}, by=admin)
    assert [caption.text for caption in snapshot.corpus().clips[0].captions] == ["A door slams."]
    assert take_snapshot(actor=admin).digest != snapshot.digest


def test_unchanged_data_gives_the_same_snapshot(admin):
    add_clips(admin.project, 20)
    first = take_snapshot(actor=admin)
    assert first.splits == {"train": 18, "dev": 2}
    assert take_snapshot(actor=admin) == first


def test_clips_keep_their_splits_as_the_data_grows(admin):
    add_clips(admin.project, 20)
    before = {clip.id: clip.split for clip in take_snapshot(actor=admin).corpus().clips}
    add_clips(admin.project, 30)
    later = take_snapshot(actor=admin)
    assert before.items() <= {clip.id: clip.split for clip in later.corpus().clips}.items()
    assert later.splits == {"train": 45, "dev": 5}


def test_given_splits_win_and_a_leak_is_counted(admin):
    add_clips(admin.project, 2, split="development", source="tape.wav")
    add_clips(admin.project, 1, split="evaluation", source="tape.wav")
    snapshot = take_snapshot(actor=admin)
    assert snapshot.splits == {"development": 2, "evaluation": 1}
    assert snapshot.leaking_clips == 3


def test_only_captions_that_count_are_frozen(admin):
    clip = make_clip(admin.project, media=False)
    for state in Caption.State:
        make_caption(clip, state.value, state=state)
    frozen = take_snapshot(actor=admin).corpus().clips[0].captions
    assert [caption.text for caption in frozen] == ["unreviewed", "accepted"]


def test_a_translation_is_frozen_only_with_its_original(admin):
    clip = make_clip(admin.project, media=False)
    kinds = {"kept": {}, "rejected": {"state": "rejected"}, "generated": {"origin": "generated"}}
    for text, fields in kinds.items():
        original = make_caption(clip, text, **fields)
        make_caption(clip, f"{text} too", origin="translated", translation_of=original)

    def frozen(**options):
        (record,) = take_snapshot(actor=admin, **options).corpus().clips
        return [caption.text for caption in record.captions]

    assert frozen() == ["kept", "kept too"]
    assert frozen(with_generated=True) == ["kept", "kept too", "generated", "generated too"]


def test_a_clip_flagged_later_is_withheld_from_an_old_snapshot(admin):
    make_clip(admin.project, captions=["Someone reads out a phone number."])
    snapshot = take_snapshot(actor=admin)
    assert snapshot.corpus().clips[0].media
    admin.project.clips.update(state=Clip.State.PRIVATE)
    assert not snapshot.corpus().clips[0].media


@pytest.mark.parametrize("state", [Clip.State.PRACTICE, Clip.State.EXCLUDED])
def test_a_private_flag_does_not_bring_a_clip_into_the_dataset(admin, rater, state):
    add_clips(admin.project, 1)
    (clip,) = add_clips(admin.project, 1, state=state)
    flag_clip(actor=rater, clip=clip, reason="private")
    assert Clip.objects.get(pk=clip.pk).state == Clip.State.PRIVATE
    assert take_snapshot(actor=admin).splits == {"train": 1}
    assert rule_on(actor=admin, clip=clip, ruling="dismiss", was_private=True).state == state


def test_a_scene_gets_its_own_dev_clips(admin):
    add_clips(admin.project, 30, split="dev")
    add_clips(admin.project, 20, scene=admin.project.scenes.create(name="car"))
    assert take_snapshot(actor=admin, scenes=["car"]).splits == {"train": 18, "dev": 2}
    with pytest.raises(InputError, match="no scene cra"):
        take_snapshot(actor=admin, scenes=["car", "cra"])


def test_without_captions_there_is_nothing_to_freeze(admin):
    make_clip(admin.project)
    with pytest.raises(InputError, match="no captioned clips"):
        take_snapshot(actor=admin)


def test_the_page_freezes_the_chosen_scenes(admin, run_jobs):
    for name, count in (("car", 3), ("home", 4)):
        add_clips(admin.project, count, scene=admin.project.scenes.create(name=name))
    client = client_of(admin)
    client.post("/p/ward/snapshots/", {"scenes": ["home"]})
    run_jobs()
    assert {clip.scene for clip in admin.project.snapshots.get().corpus().clips} == {"home"}
    assert "Snapshot 1" in client.get("/p/ward/snapshots/").text


def test_a_later_tag_merge_does_not_change_a_snapshots_tables(admin):
    clip = make_clip(admin.project, media=False)
    for tag in ("bell", "chime"):
        make_caption(clip, f"a {tag}", answers={"sounds": tag})

    def tags(snapshot):
        counts = select(admin.project, snapshot=snapshot.number).describe().tags["sounds"]
        return {each.tag: each.count for each in counts}

    before = take_snapshot(actor=admin)
    merge_tags(actor=admin, language="en", question="sounds", tags=["chime"], into="bell")
    assert take_snapshot(actor=admin, for_captions_only=True) == before
    after = take_snapshot(actor=admin)
    assert (tags(before), tags(after)) == ({"bell": 1, "chime": 1}, {"bell": 2})
    assert take_snapshot(actor=admin) == after
