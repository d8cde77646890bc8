from django.urls import path

from captioning.inference import api, views

pages = [
    path("caption/", views.try_model, name="try"),
    path("caption/<int:pk>/", views.result, name="result"),
    path("caption/<int:pk>/audio/", views.audio, name="audio"),
    path("caption/<int:pk>/delete/", views.recording_delete, name="delete"),
]
endpoints = [
    path("hearings/", api.UploadedRecordings.as_view(), name="hearings"),
    path("hearings/<int:pk>/", api.RecordingDetail.as_view(), name="hearing"),
    path(
        "hearings/<int:pk>/captions.<slug:suffix>", api.RecordingFile.as_view(), name="hearing-file"
    ),
]
