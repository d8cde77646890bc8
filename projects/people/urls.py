from django.urls import path

from projects.people import api, views

public = [path("join/<slug:secret>/", views.join, name="join")]
pages = [
    path("people/", views.people, name="list"),
    path("people/<int:pk>/", views.member_detail, name="member"),
    path("people/<int:pk>/link/", views.member_link, name="link"),
    path("people/<int:pk>/erase/", views.member_erase, name="erase"),
    path("people/invitations/<int:pk>/withdraw/", views.withdraw_invitation, name="withdraw"),
]
endpoints = [
    path("members/", api.Members.as_view(), name="members"),
    path("invitations/", api.Invitations.as_view(), name="invitations"),
]
