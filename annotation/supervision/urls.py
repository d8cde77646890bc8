from django.urls import path

from annotation.supervision import (
    api,
    clip_views,
    progress_views,
    qualification,
    review_views,
    rule_views,
)

pages = [
    path("clips/", clip_views.browser, name="clips"),
    path("clips/change/", clip_views.change, name="change-clips"),
    path("clips/<int:pk>/", clip_views.detail, name="clip"),
    path("progress/", progress_views.dashboard, name="dashboard"),
    path("progress/raters.csv", progress_views.raters_csv, name="raters-csv"),
    path("review/", review_views.review_queue, name="review"),
    path("review/accept/", review_views.accept_shown, name="accept-shown"),
    path("review/<int:pk>/", review_views.decide_caption, name="decide"),
    path("review/<int:pk>/edit/", review_views.edit_caption, name="edit"),
    path("review/flags/", review_views.flagged_clips, name="flags"),
    path("review/flags/<int:pk>/", review_views.rule_on_clip, name="rule"),
    path("review/stopped/<int:pk>/", review_views.resume_member, name="resume"),
    path("setup/", rule_views.setup, name="setup"),
    path("setup/questions/new/", rule_views.question_form, name="new-question"),
    path("setup/questions/<int:pk>/", rule_views.question_form, name="question"),
    path("setup/questions/<int:pk>/move/", rule_views.question_move, name="move-question"),
    path("setup/questions/<int:pk>/remove/", rule_views.question_remove, name="remove-question"),
    path("setup/qualification/switch/", qualification.switch, name="switch-qualification"),
    path("setup/qualification/<int:pk>/", qualification.candidate, name="candidate"),
]
endpoints = [
    path("clips/", api.Clips.as_view(), name="clips"),
    path("clips/<int:pk>/", api.OneClip.as_view(), name="clip"),
    path("clips/<int:pk>/ruling/", api.ClipRuling.as_view(), name="clip-ruling"),
    path("clip-changes/", api.ClipChanges.as_view(), name="clip-changes"),
    path("captions/", api.Captions.as_view(), name="captions"),
    path("captions/<int:pk>/", api.OneCaption.as_view(), name="caption"),
    path("captions/<int:pk>/review/", api.CaptionReviews.as_view(), name="caption-review"),
    path("review-queue/", api.ReviewQueue.as_view(), name="review-queue"),
    path("reviews/", api.Reviews.as_view(), name="reviews"),
    path("open-flags/", api.OpenFlags.as_view(), name="open-flags"),
    path("questions/", api.Questions.as_view(), name="questions"),
    path("questions/<slug:key>/", api.OneQuestion.as_view(), name="question"),
    path("rules/", api.Rules.as_view(), name="rules"),
]
