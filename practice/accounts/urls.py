from django.contrib.auth.decorators import login_not_required
from django.urls import path
from django.views.i18n import set_language

from practice.accounts.views import administration, authentication

app_name = "accounts"
urlpatterns = [
    path("set-up/<str:token>/", authentication.SetUpView.as_view(), name="set-up"),
    path("sign-up/", authentication.SignUpView.as_view(), name="sign-up"),
    path("sign-in/", authentication.SignInView.as_view(), name="sign-in"),
    path("sign-out/", authentication.SignOutView.as_view(), name="sign-out"),
    path("language/", login_not_required(set_language), name="set-language"),
    path("password/", authentication.ChangePasswordView.as_view(), name="change-password"),
    path("manage/learners/", administration.AccountListView.as_view(), name="learners"),
    path("manage/learners/add/", administration.AddLearnerView.as_view(), name="add-learner"),
    path(
        "manage/learners/<int:pk>/password/",
        administration.SetLearnerPasswordView.as_view(),
        name="set-password",
    ),
    path("manage/learners/<int:pk>/role/", administration.ChangeRoleView.as_view(), name="role"),
    path("manage/teachers/add/", administration.AddTeacherView.as_view(), name="add-teacher"),
    path("manage/time-zone/", administration.TimeZoneView.as_view(), name="time-zone"),
    path("manage/sign-up/", administration.SignUpPolicyView.as_view(), name="sign-up-policy"),
]
