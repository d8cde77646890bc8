from django.urls import URLPattern, path

from projects import views

public = [path("new/", views.new_project, name="new-project")]
pages = [
    path("join/", views.join_as_admin, name="join-as-admin"),
    path("settings/", views.project_settings, name="settings"),
    path("settings/delete/", views.delete_project, name="delete-project"),
    path("audit/", views.audit_log, name="audit"),
]
endpoints: list[URLPattern] = []
