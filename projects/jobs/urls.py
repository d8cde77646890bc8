from django.urls import path

from projects.jobs import api, views

pages = [
    path("jobs/", views.job_list, name="list"),
    path("jobs/<int:pk>/", views.job_detail, name="detail"),
    path("jobs/<int:pk>/panel/", views.job_panel, name="panel"),
    path("jobs/<int:pk>/cancel/", views.job_cancel, name="cancel"),
    path("jobs/<int:pk>/resume/", views.job_resume, name="resume"),
]
endpoints = [
    path("jobs/", api.JobList.as_view(), name="jobs"),
    path("jobs/<int:pk>/", api.JobDetail.as_view(), name="job"),
    path("jobs/<int:pk>/cancel/", api.JobCancel.as_view(), name="job-cancel"),
    path("jobs/<int:pk>/resume/", api.JobResume.as_view(), name="job-resume"),
]
