from django.urls import path

from evaluation.scoring import api, views

pages = [
    path("scores/", views.landing, name="leaderboard"),
    path("scores/new/", views.settings, name="new"),
    path("scores/<int:pk>/", views.detail, name="detail"),
    path("scores/<int:pk>/settings/", views.settings, name="settings"),
    path("scores/<int:pk>/delete/", views.leaderboard_delete, name="delete"),
    path("scores/<int:pk>/clips/", views.clips, name="clips"),
    path("scores/<int:pk>/clips.csv", views.clips_csv, name="clips-csv"),
    path("scores/<int:pk>/chart.svg", views.chart, name="chart"),
    path("scores/<int:pk>/tables/<slug:name>.<slug:suffix>", views.table_file, name="table"),
    path("scores/systems/new/", views.system_upload, name="upload"),
    path("scores/systems/<int:pk>/captions.csv", views.system_captions, name="system-captions"),
    path("scores/systems/<int:pk>/delete/", views.system_delete, name="system-delete"),
]
endpoints = [
    path("leaderboards/", api.Leaderboards.as_view(), name="leaderboards"),
    path("leaderboards/<int:pk>/", api.LeaderboardResult.as_view(), name="leaderboard"),
    path("leaderboards/<int:pk>/scores/", api.ScoreList.as_view(), name="leaderboard-scores"),
    path("systems/", api.Systems.as_view(), name="systems"),
    path("systems/<int:pk>/", api.SystemDetail.as_view(), name="system"),
    path("systems/<int:pk>/captions/", api.SystemCaptions.as_view(), name="system-captions"),
]
