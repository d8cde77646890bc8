from django.urls import path

from projects.media import api

endpoints = [
    path("clips/<int:pk>/audio/", api.ClipAudio.as_view(), name="clip-audio"),
    path("clips/<int:pk>/video/", api.ClipVideo.as_view(), name="clip-video"),
]
