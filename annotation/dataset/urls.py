from django.urls import path

from annotation.dataset import api, merge_views, views

pages = [
    path("dataset/", views.overview, name="overview"),
    path("dataset/files/<str:name>", views.statistics_file, name="file"),
    path("dataset/tags/<slug:question>/", views.tagged, name="tagged"),
    path("dataset/tags/<slug:question>.<slug:suffix>", views.tags_file, name="tags-file"),
    path("tags/", merge_views.tag_list, name="tags"),
    path("tags/merges/", merge_views.merge_list, name="merges"),
    path("tags/merges/<int:pk>/", merge_views.merge_change, name="merge"),
    path("tags/merges.csv", merge_views.merge_file, name="merges-file"),
]
endpoints = [
    path("statistics/", api.Statistics.as_view(), name="statistics"),
    path("tagged-clips/", api.TaggedClips.as_view(), name="tagged-clips"),
    path("tag-merges/", api.Merges.as_view(), name="tag-merges"),
    path("tag-merges/<int:pk>/", api.Merge.as_view(), name="tag-merge"),
    path("tag-suggestions/", api.Suggestions.as_view(), name="tag-suggestions"),
    path("tag-suggestions/<int:pk>/", api.Suggestion.as_view(), name="tag-suggestion"),
]
