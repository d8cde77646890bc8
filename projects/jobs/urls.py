from django.urls import path

from projects.jobs import api, views
from projects.jobs.kinds import cancel_job, resume_job

pages = [
    path("jobs/", views.job_list, name="list"),
    path("jobs/<int:pk>/", views.job_detail, {"template": "jobs/detail.html"}, name="detail"),
    path("jobs/<int:pk>/panel/", views.job_detail, {"template": "jobs/panel.html"}, name="panel"),
    path("jobs/<int:pk>/cancel/", views.job_action, {"action": cancel_job}, name="cancel"),
    path("jobs/<int:pk>/resume/", views.job_action, {"action": resume_job}, name="resume"),
]
endpoints = [
    path("jobs/", api.JobList.as_view(), name="jobs"),
    path("jobs/<int:pk>/", api.JobDetail.as_view(), name="job"),
    path(
        "jobs/<int:pk>/cancel/", api.JobAction.as_view(), {"action": cancel_job}, name="job-cancel"
    ),
    path(
        "jobs/<int:pk>/resume/", api.JobAction.as_view(), {"action": resume_job}, name="job-resume"
    ),
]
