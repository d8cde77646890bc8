"""A run that meets every documented failure, and is killed halfway."""

import random
from collections import Counter

import pytest

from tests.audio_service import LASTING, TRANSIENT
from tests.sites import Site, kill_tree, wait_until

CLIPS = 200


@pytest.fixture
def site(service, tmp_path):
    with Site(tmp_path / "home", DATABASE_URL="") as site:  # The command needs no database.
        yield site


@pytest.mark.slow
def test_every_clip_ends_with_a_caption_or_a_reason_and_few_are_paid_for_twice(
    service, site, tones
):
    answered, usual, chance = [], service.caption, random.Random(0)
    lasting = dict(zip(range(1000, 3000, 100), [*LASTING.values()] * 3, strict=False))

    def reply(request):
        if chance.random() < 0.1:
            return chance.choice(list(TRANSIENT.values()))
        answered.append(request.hertz)
        return lasting.get(request.hertz) or usual(request)

    service.caption, service.seconds = reply, 0.05
    service.configure(service.config, parallel=8)
    arguments = ("caption", "listener", tones(CLIPS))
    first = site.start(*arguments)
    wait_until(lambda: len(answered) >= CLIPS // 2, every=0.01)
    kill_tree(first)
    assert len(answered) < CLIPS

    rows = site.json(*arguments)["captions"]
    assert len(rows) == CLIPS
    for row in rows:
        hertz = int(row["file_name"][:4])
        text = "" if hertz in lasting else f"A tone of {hertz} hertz."
        assert (row["caption_predicted"], "error" in row) == (text, not text)
    assert sum(count - 1 for count in Counter(answered).values()) <= 8
