from django.urls import URLPattern, path

from evaluation.comparing import views

pages = [
    path("compare/", views.in_project, name="new"),
    path("compare/<int:pk>/", views.detail, name="detail"),
    path("compare/<int:pk>/preview/", views.look, name="preview"),
]
endpoints: list[URLPattern] = []
public = [path("compare/", views.in_new_project, name="compare")]
