from django.urls import path

from projects.media import api

endpoints = [
    path("clips/<int:pk>/audio/", api.ClipAudio.as_view(), name="clip-audio"),
    path("clips/<int:pk>/video/", api.ClipVideo.as_view(), name="clip-video"),
    path("clips/<int:pk>/analysis/", api.ClipAnalysis.as_view(), name="clip-analysis"),
    path("clips/<int:pk>/spectrogram/", api.ClipSpectrogram.as_view(), name="clip-spectrogram"),
]
