from django.urls import path

from evaluation.audits import api, views

pages = [
    path("studies/<int:pk>/threshold/", views.choose_threshold, name="choose"),
    path("studies/<int:pk>/kept/", views.kept_rows, name="kept"),
]
endpoints = [path("studies/<int:pk>/kept/", api.KeptRows.as_view(), name="study-kept")]
