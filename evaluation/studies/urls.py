from django.urls import path

from evaluation.studies import api, evaluator_api, views

pages = [
    path("judge/", views.judge, name="judge"),
    path("studies/", views.study_list, name="list"),
    path("studies/new/", views.study_new, name="new"),
    path("studies/planner/", views.planner, name="planner"),
    path("studies/<int:pk>/", views.study_detail, name="detail"),
    path("studies/<int:pk>/progress/", views.study_progress, name="progress"),
    path("studies/<int:pk>/wording/", views.study_wording, name="wording"),
    path("studies/<int:pk>/analyse/", views.study_analyse, name="analyse"),
    path("studies/<int:pk>/close/", views.study_close, name="close"),
    path("studies/<int:pk>/reopen/", views.study_reopen, name="reopen"),
    path("studies/<int:pk>/delete/", views.study_delete, name="delete"),
    path("studies/<int:pk>/ratings.csv", views.study_ratings, name="ratings"),
    path("studies/<int:pk>/charts/<int:number>.svg", views.study_chart, name="chart"),
    path("studies/<int:pk>/tables/<slug:name>.<slug:extension>", views.study_table, name="table"),
]
endpoints = [
    path("studies/", api.Studies.as_view(), name="studies"),
    path("studies/<int:pk>/", api.StudyDetail.as_view(), name="study"),
    path("studies/<int:pk>/close/", api.StudyClosing.as_view(), name="study-close"),
    path("studies/<int:pk>/reopen/", api.StudyReopening.as_view(), name="study-reopen"),
    path("studies/<int:pk>/analysis/", api.StudyAnalysis.as_view(), name="study-analysis"),
    path("studies/<int:pk>/ratings/", api.StudyRatings.as_view(), name="study-ratings"),
    path("sheets/", evaluator_api.Sheets.as_view(), name="sheets"),
    path("sheets/<int:pk>/ratings/", evaluator_api.SheetRatings.as_view(), name="sheet-ratings"),
    path("sheets/<int:pk>/skip/", evaluator_api.SheetSkip.as_view(), name="sheet-skip"),
]
