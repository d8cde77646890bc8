from django.urls import reverse
from django.utils.translation import gettext_noop

from captioning.training.runs import offered_features
from earmark.errors import InputError
from earmark.runtime.installation import has_models
from ml.training.recipe import PAPER_FEATURES
from ml.varied import SPECTROGRAM
from projects.jobs.kinds import JobKind
from projects.models import Job, Member, Queue

MAX_COUNT = 5000

CHOOSE = JobKind(
    "varied-clips", gettext_noop("Choose varied clips"), "captioning.varied.work.choose", Queue.LONG
)


def offered_embeddings() -> dict[str, str]:
    """Their sources by display name. The first is the default."""
    features = offered_features().items() if has_models() else ()
    encoders = {name: source for name, source in features if source not in PAPER_FEATURES}
    return encoders | {SPECTROGRAM: SPECTROGRAM}


def embedding_source(name: str) -> str:
    offered = offered_embeddings()
    if name not in offered:
        raise InputError("Choose an embedding from: %(names)s.", names=", ".join(offered))
    return offered[name]


def choose_varied_clips(*, actor: Member, count: int, embedding: str = "") -> Job:
    """Starts a job that puts `count` more clips first, chosen to cover the collection."""
    embedding = embedding or next(iter(offered_embeddings()))
    embedding_source(embedding)
    if not 1 <= count <= MAX_COUNT:
        raise InputError("Choose 1 to %(limit)s clips.", limit=MAX_COUNT)
    page = reverse("varied:first", args=[actor.project.slug])
    return CHOOSE.start(actor, subject=str(count), page=page, count=count, embedding=embedding)
