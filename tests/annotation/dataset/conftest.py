import pytest

from tests.factories import make_caption, make_clip

SOUNDS = ["Footsteps, a door", "footstep and rain", "walking", "automobiles; cars", "car", "=a1"]


@pytest.fixture
def answered(project):
    """A clip for each answer. The last two are in dev, and in a scene of their own."""
    street = project.scenes.create(name="street")
    for number, sounds in enumerate(SOUNDS):
        place = {"split": "dev", "scene": street} if number > 3 else {"split": "train"}
        clip = make_clip(project, f"{number}.wav", media=False, duration=600, **place)
        make_caption(clip, f"Sound number {number}", answers={"sounds": sounds})
    return project
