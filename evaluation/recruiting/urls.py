from django.urls import path

from evaluation.recruiting import api, views

pages = [
    path("studies/<int:pk>/crowd/", views.links, name="links"),
    path("studies/<int:pk>/link/", views.own_link, name="link"),
]
endpoints = [
    path("studies/<int:pk>/crowd-links/", api.StudyLinks.as_view(), name="study-links"),
    path("studies/<int:pk>/link/", api.ListenerLink.as_view(), name="study-link"),
    path("sheets/completion/", api.Completion.as_view(), name="completion"),
]
