"""Clips and events for the tests of timed projects. All of it is generated."""

import json

from tests.factories import api_of, make_clip

EVENTS = [
    {"caption": "A dog barks", "spans": [[0.5, 2.0], [3.0, 4.0]]},
    {"caption": "Rain falls", "spans": [[0.0, 11.0]]},
]


def make_timed_clip(project, name=None, **fields):
    """Ten seconds long, and open to raters, but with no file."""
    return make_clip(project, name, media=False, audio="generated.flac", duration=10, **fields)


def take(rater, api=None):
    """The rater's next assignment, and a function that submits it."""
    api, url = api or api_of(rater), "/api/v1/projects/ward/assignments/"
    assignment = api.post(url).json()

    def put(**body):
        body = json.dumps({"caption": "A dog barks in the rain"} | body)
        return api.put(f"{url}{assignment['id']}/annotation/", body, "application/json")

    return assignment, put
