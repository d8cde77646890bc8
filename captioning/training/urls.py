from django.urls import path

from captioning.training import api, views

pages = [
    path("runs/", views.run_list, name="list"),
    path("runs/compare/", views.comparison, name="compare"),
    path("runs/upload/", views.model_upload, name="upload"),
    path("runs/experiments/", views.experiment_start, name="start-experiment"),
    path("runs/experiments/<int:number>/", views.experiment, name="experiment"),
    path("runs/experiments/<int:number>/table/", views.experiment_table, name="table"),
    path("runs/<int:pk>/", views.run_detail, name="run"),
    path("runs/<int:pk>/learning/", views.run_learning, name="learning"),
    path("runs/<int:pk>/model/", views.run_download, name="download"),
    path("runs/<int:pk>/delete/", views.run_delete, name="delete"),
]
endpoints = [
    path("runs/", api.Runs.as_view(), name="runs"),
    path("runs/<int:pk>/", api.RunDetail.as_view(), name="run"),
    path("runs/<int:pk>/model/", api.RunModel.as_view(), name="run-model"),
    path("models/", api.ModelUpload.as_view(), name="model-upload"),
    path("experiments/", api.Experiments.as_view(), name="experiments"),
]
