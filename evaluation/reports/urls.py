from django.urls import path

from evaluation.reports import api, views

pages = [
    path("reports/", views.report_list, name="list"),
    path("studies/<int:pk>/report/", views.study_report, name="study"),
    path("reports/<int:pk>/", views.report_page, name="page"),
    path("reports/<int:pk>/tables.zip", views.report_tables, name="tables"),
    path("reports/<int:pk>/delete/", views.report_delete, name="delete"),
]
endpoints = [
    path("reports/", api.Reports.as_view(), name="reports"),
    path("reports/<int:pk>/page/", api.ReportPage.as_view(), name="report-page"),
    path("reports/<int:pk>/tables/", api.ReportTables.as_view(), name="report-tables"),
]
