from django.urls import path

from captioning.drafts import api, views

pages = [
    path("drafts/", views.drafts, name="drafts"),
    path("drafts/delete/", views.delete, name="delete"),
    path("drafts/retry/<int:pk>/", views.retry, name="retry"),
]
endpoints = [
    path("drafts/", api.Drafts.as_view(), name="drafts"),
    path("drafts/file/", api.DraftFile.as_view(), name="draft-file"),
    path("drafts/effects/", api.DraftEffects.as_view(), name="draft-effects"),
]
