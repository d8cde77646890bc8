from django.urls import path

from captioning.snapshots import api, views

pages = [
    path("snapshots/", views.snapshot_list, name="list"),
    path("snapshots/<int:number>/delete/", views.snapshot_delete, name="delete"),
]
endpoints = [path("snapshots/", api.Snapshots.as_view(), name="snapshots")]
