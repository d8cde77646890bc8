"""Short ways to play a Prolific participant's part."""

import csv

from django.test import Client

from annotation.crowds.links import entry_path
from projects.models.secrets import hash_secret
from tests.factories import client_of

ASSIGNMENTS = "/api/v1/projects/ward/assignments/"


def make_link(project, secret="secret", **fields):
    fields = {"name": "Pilot", "batch_size": 2, "completion_code": "C0 DE&1"} | fields
    return project.crowd_links.create(secret_hash=hash_secret(secret), **fields)


def arrive(person="p1", session="s1", secret="secret"):
    client = Client()
    query = f"?PROLIFIC_PID={person}&STUDY_ID=study&SESSION_ID={session}"
    return client, client.post(entry_path(secret) + query)


def work(client):
    """As the page does, with a clip held ahead. Returns the clips and the standing at the end."""
    clips = []
    while (answer := client.post(ASSIGNMENTS)).status_code == 200:
        client.post(f"{ASSIGNMENTS}desk/")
        assert client.get(f"{ASSIGNMENTS}standing/").json()["completion_code"] == ""
        url = f"{ASSIGNMENTS}{answer.json()['id']}/annotation/"
        client.put(url, {"caption": "A dog barks."}, content_type="application/json")
        clips.append(answer.json()["clip"]["id"])
    return clips, client.get(f"{ASSIGNMENTS}standing/").json()


def payment_rows(admin, link):
    """The link's CSV file, by Prolific id."""
    text = (
        client_of(admin)
        .get(f"/p/ward/crowd/{link.pk}/participants.csv")
        .getvalue()
        .decode("utf-8-sig")
    )
    return {row["prolific_id"]: row for row in csv.DictReader(text.splitlines())}
