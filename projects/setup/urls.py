from django.urls import path

from projects.setup import views
from projects.setup.api import ProjectDetail, Projects

public = [
    path("new/", views.new_project, name="new-project"),
    path("api/v1/projects/", Projects.as_view(), name="api-projects"),
]
pages = [
    path("join/", views.join_as_admin, name="join-as-admin"),
    path("settings/", views.project_settings, name="settings"),
    path("settings/delete/", views.delete_project, name="delete-project"),
    path("audit/", views.audit_log, name="audit"),
]
endpoints = [path("", ProjectDetail.as_view(), name="project")]
