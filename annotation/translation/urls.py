from django.urls import path

from annotation.translation import api, views

pages = [
    path("translations/", views.translation_list, name="list"),
    path("translations/<slug:language>/", views.pair_list, name="pairs"),
    path("translations/<slug:language>/<int:pk>/", views.correct, name="correct"),
    path("translations/<slug:language>/delete/", views.delete, name="delete"),
]
endpoints = [
    path("translation-services/", api.Services.as_view(), name="translation-services"),
    path("translations/", api.Translations.as_view(), name="translations"),
    path("translations/<slug:language>/", api.TranslationPairs.as_view(), name="translation-pairs"),
    path("translations/<slug:language>/<int:pk>/", api.Correction.as_view(), name="translation"),
]
