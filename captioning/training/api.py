from typing import Any

from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.corpus_queries import find_snapshot
from captioning.models import Run, RunEpoch
from captioning.systems import scores_of
from captioning.training.jobs import delete_run, pop_recipe, start_experiment, start_run
from captioning.training.model_files import model_download, upload_model
from earmark.text.tokens import TOKENIZERS
from ml.training.recipe import MAX_EPOCHS, MAX_SEED, MODELS
from projects.api import ProjectAPIView, returns_file
from projects.jobs.api import JobSerializer


class RunEpochSerializer(serializers.ModelSerializer):
    class Meta:
        model = RunEpoch
        fields = ["number", "loss", "held_out_loss", "seconds"]


class RunSerializer(serializers.ModelSerializer):
    model = serializers.CharField()
    features = serializers.CharField(source="features_name")
    snapshot = serializers.IntegerField(source="snapshot.number", allow_null=True)
    job = JobSerializer(allow_null=True)

    class Meta:
        model = Run
        fields = [
            "id", "model", "features", "language", "tokenizer", "epochs", "seed", "snapshot",
            "train_split", "dev_split", "experiment", "is_uploaded", "job", "system", "provenance",
            "plain_loop", "created_at",
        ]  # fmt: skip


class RunDetailSerializer(RunSerializer):
    history = RunEpochSerializer(many=True)
    scores = serializers.SerializerMethodField()

    class Meta(RunSerializer.Meta):
        fields = [*RunSerializer.Meta.fields, "history", "scores"]

    def get_scores(self, run: Run) -> dict[str, float]:
        result = scores_of(run.system)
        return dict(result.scores) if result else {}


class NewExperimentSerializer(serializers.Serializer):
    epochs = serializers.IntegerField(min_value=1, max_value=MAX_EPOCHS, required=False)


class NewRunSerializer(NewExperimentSerializer):
    model = serializers.ChoiceField(MODELS, required=False)
    features = serializers.CharField(
        required=False, help_text="lms128, fbank64, or an encoder that the server offers."
    )
    seed = serializers.IntegerField(min_value=0, max_value=MAX_SEED, default=0)
    plain_loop = serializers.BooleanField(default=False, help_text="For the GRU, as in the paper.")
    language = serializers.CharField(max_length=16, required=False)
    tokenizer = serializers.ChoiceField(TOKENIZERS, required=False)
    snapshot = serializers.IntegerField(min_value=1, max_value=2**31 - 1, required=False)
    train_split = serializers.CharField(max_length=100, required=False)
    dev_split = serializers.CharField(max_length=100, required=False)


class ModelUploadSerializer(serializers.Serializer):
    archive = serializers.FileField()


class RunView(ProjectAPIView):
    queryset = Run.objects.select_related("job", "snapshot")


class Runs(RunView, generics.ListAPIView):
    """The project's training runs and uploaded models."""

    serializer_class = RunSerializer

    @extend_schema(request=NewRunSerializer, responses={202: RunSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Starts training. Cancel and resume it through its `job`."""
        choices = self.validated(NewRunSerializer)
        recipe = pop_recipe(choices)
        if "snapshot" in choices:
            choices["snapshot"] = find_snapshot(self.actor.project, choices["snapshot"])
        run = start_run(actor=self.actor, recipe=recipe, **choices)
        return Response(RunSerializer(run).data, status=202)


class RunDetail(RunView, generics.RetrieveDestroyAPIView):
    """One run, with each epoch's loss and its scores. Deleting it keeps its system."""

    serializer_class = RunDetailSerializer

    def perform_destroy(self, instance: Run) -> None:
        delete_run(actor=self.actor, run=instance)


class RunModel(RunView):
    @returns_file("application/zip")
    def get(self, request: Request, **kwargs: Any) -> FileResponse:
        """The model's folder with its card, as a zip."""
        return model_download(self.get_object())


class ModelUpload(ProjectAPIView):
    serializer_class = ModelUploadSerializer
    parser_classes = [MultiPartParser]

    @extend_schema(responses={202: RunSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Takes in a model from another installation."""
        run = upload_model(actor=self.actor, archive=self.validated()["archive"])
        return Response(RunSerializer(run).data, status=202)


class Experiments(ProjectAPIView):
    serializer_class = NewExperimentSerializer
    pagination_class = None

    @extend_schema(responses={202: RunSerializer(many=True)})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Repeats the paper's experiment: its GRU with both features, in each language."""
        runs = start_experiment(actor=self.actor, **self.validated())
        return Response(RunSerializer(runs, many=True).data, status=202)
