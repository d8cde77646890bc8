from typing import Any

from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.sources import find_snapshot
from captioning.models import Run, RunEpoch
from captioning.system_scores import scores_of
from captioning.training.model_files import upload_model, zipped_model
from captioning.training.runs import delete_run, offered_features, start_experiment, start_run
from ml.errors import InputError
from ml.tokens import TOKENIZERS
from ml.training.recipe import MAX_EPOCHS, MAX_SEED, MODELS, PAPER_FEATURES, Recipe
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
    def get_serializer_class(self) -> type[serializers.Serializer]:
        return NewRunSerializer if self.request.method == "POST" else RunSerializer

    @extend_schema(responses={202: RunSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Starts training. Cancel and resume it through its `job`."""
        chosen, offered = self.validated(), offered_features()
        model = chosen.pop("model", "")
        name = chosen.pop("features", PAPER_FEATURES[0] if model == "gru" else next(iter(offered)))
        if name not in offered:
            raise InputError("Choose features from: %(names)s.", names=", ".join(offered))
        settings = {key: chosen.pop(key, None) for key in ("epochs", "seed", "plain_loop")}
        recipe = Recipe.of(model, offered[name], **settings)
        if "snapshot" in chosen:
            chosen["snapshot"] = find_snapshot(self.actor.project, chosen["snapshot"])
        run = start_run(actor=self.actor, recipe=recipe, **chosen)
        return Response(RunSerializer(run).data, status=202)


class RunDetail(RunView, generics.RetrieveDestroyAPIView):
    serializer_class = RunDetailSerializer

    def perform_destroy(self, instance: Run) -> None:
        delete_run(actor=self.actor, run=instance)


class RunModel(RunView):
    @returns_file("application/zip")
    def get(self, request: Request, **kwargs: Any) -> FileResponse:
        """The model's folder with its card, as a zip."""
        run = self.get_object()
        return FileResponse(zipped_model(run), as_attachment=True, filename=f"{run.name}.zip")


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
