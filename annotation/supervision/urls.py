from django.urls import path

from annotation.supervision import qualification
from annotation.supervision.clips import api as clips_api
from annotation.supervision.clips import views as clips
from annotation.supervision.instructions import api as instructions_api
from annotation.supervision.instructions import views as instructions
from annotation.supervision.progress import views as progress
from annotation.supervision.review import api as review_api
from annotation.supervision.review import views as review

pages = [
    path("clips/", clips.browser, name="clips"),
    path("clips/change/", clips.change, name="change-clips"),
    path("clips/<int:pk>/", clips.detail, name="clip"),
    path("progress/", progress.dashboard, name="dashboard"),
    path("progress/raters.csv", progress.raters_csv, name="raters-csv"),
    path("review/", review.review_queue, name="review"),
    path("review/accept/", review.accept_shown, name="accept-shown"),
    path("review/<int:pk>/", review.decide_caption, name="decide"),
    path("review/<int:pk>/edit/", review.edit_caption, name="edit"),
    path("review/flags/", review.flagged_clips, name="flags"),
    path("review/flags/<int:pk>/", review.rule_on_clip, name="rule"),
    path("review/stopped/<int:pk>/", review.resume_member, name="resume"),
    path("questions/", instructions.questions, name="questions"),
    path("questions/new/", instructions.question_form, name="new-question"),
    path("questions/<int:pk>/", instructions.question_form, name="question"),
    path("questions/<int:pk>/move/", instructions.question_move, name="move-question"),
    path("questions/<int:pk>/remove/", instructions.question_remove, name="remove-question"),
    path("rules/", instructions.rules, name="rules"),
    path("qualification/", qualification.candidates, name="qualification"),
    path("qualification/switch/", qualification.switch, name="switch-qualification"),
    path("qualification/<int:pk>/", qualification.candidate, name="candidate"),
]
endpoints = [
    path("clips/", clips_api.Clips.as_view(), name="clips"),
    path("clips/<int:pk>/", clips_api.OneClip.as_view(), name="clip"),
    path("clips/<int:pk>/ruling/", review_api.ClipRuling.as_view(), name="clip-ruling"),
    path("clip-changes/", clips_api.ClipChanges.as_view(), name="clip-changes"),
    path("captions/", review_api.Captions.as_view(), name="captions"),
    path("captions/<int:pk>/", review_api.OneCaption.as_view(), name="caption"),
    path("captions/<int:pk>/review/", review_api.CaptionReviews.as_view(), name="caption-review"),
    path("review-queue/", review_api.Queue.as_view(), name="review-queue"),
    path("reviews/", review_api.Reviews.as_view(), name="reviews"),
    path("open-flags/", review_api.OpenFlags.as_view(), name="open-flags"),
    path("questions/", instructions_api.Questions.as_view(), name="questions"),
    path("questions/<slug:key>/", instructions_api.OneQuestion.as_view(), name="question"),
    path("rules/", instructions_api.Rules.as_view(), name="rules"),
]
