from django.contrib.auth.views import LogoutView
from django.urls import path

from projects.accounts import views

public = [
    path("sign-in/", views.SignIn.as_view(), name="sign-in"),
    path("sign-in/<slug:secret>/", views.sign_in_by_link, name="link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("set-up/<slug:secret>/", views.set_up, name="set-up"),
    path("account/", views.account, name="account"),
    path("account/tokens/<int:pk>/revoke/", views.revoke_token, name="revoke"),
]
