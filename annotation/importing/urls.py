from django.urls import path

from annotation.importing import api, views

pages = [
    path("imports/", views.import_list, name="list"),
    path("imports/<int:pk>/", views.import_detail, name="detail"),
    path("imports/<int:pk>/report.csv", views.import_report, name="report"),
    path("imports/<int:pk>/undo/", views.import_undo, name="undo"),
    path("imports/<int:pk>/discard/", views.import_discard, name="discard"),
]
endpoints = [
    path("imports/", api.Imports.as_view(), name="imports"),
    path("imports/<int:pk>/", api.ImportDetail.as_view(), name="import"),
    path("imports/<int:pk>/files/", api.ImportFiles.as_view(), name="import-files"),
    path("imports/<int:pk>/preview/", api.ImportPreview.as_view(), name="import-preview"),
    path("imports/<int:pk>/start/", api.ImportStart.as_view(), name="import-start"),
    path("imports/<int:pk>/undo/", api.ImportUndo.as_view(), name="import-undo"),
    path("imports/<int:pk>/report/", api.ImportReportView.as_view(), name="import-report"),
]
