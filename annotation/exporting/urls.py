from django.urls import path

from annotation.exporting import api, views

pages = [
    path("exports/", views.export_list, name="list"),
    path("exports/<int:pk>/download/", views.export_download, name="download"),
    path("exports/<int:pk>/delete/", views.export_delete, name="delete"),
]
endpoints = [
    path("exports/", api.Exports.as_view(), name="exports"),
    path("exports/captions/", api.ExportCaptions.as_view(), name="export-captions"),
    path("exports/<int:pk>/", api.ExportDetail.as_view(), name="export"),
    path("exports/<int:pk>/download/", api.ExportDownload.as_view(), name="export-download"),
]
