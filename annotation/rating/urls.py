from django.urls import path

from annotation.rating import api, views

pages = [
    path("rate/", views.rate, name="rate"),
    path("consent/", views.consent, name="consent"),
]
endpoints = [
    path("assignments/", api.Assignments.as_view(), name="assignments"),
    path("assignments/desk/", api.OpenAndAhead.as_view(), name="rater-desk"),
    path("assignments/standing/", api.OwnProgress.as_view(), name="rater-standing"),
    path("assignments/<int:pk>/", api.AssignmentDetail.as_view(), name="assignment"),
    path(
        "assignments/<int:pk>/annotation/",
        api.AssignmentAnnotation.as_view(),
        name="assignment-annotation",
    ),
    path("assignments/<int:pk>/skip/", api.AssignmentSkip.as_view(), name="assignment-skip"),
    path("assignments/<int:pk>/flag/", api.AssignmentFlag.as_view(), name="assignment-flag"),
    path("question-sets/<int:pk>/", api.OneQuestionSet.as_view(), name="question-set"),
    path("consent/", api.Consent.as_view(), name="consent"),
]
