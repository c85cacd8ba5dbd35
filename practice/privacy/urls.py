from django.urls import path

from practice.privacy.views import administration, personal_data

app_name = "privacy"
urlpatterns = [
    path("privacy/", personal_data.show_privacy_notice, name="page"),
    path("my-data/", personal_data.show_personal_data, name="data"),
    path("my-data/hardop.zip", personal_data.download_archive, name="download"),
    path("my-data/delete/account/", personal_data.delete_account, name="delete-account"),
    path("my-data/delete/<slug:what>/", personal_data.delete_personal_data, name="delete-all"),
    path(
        "attempts/<int:pk>/recording/delete/",
        personal_data.delete_take_recording,
        name="delete-recording",
    ),
    path("manage/privacy/", administration.RetentionView.as_view(), name="retention"),
    path(
        "manage/learners/<int:pk>/active/",
        administration.ActivationView.as_view(),
        name="activation",
    ),
    path(
        "manage/learners/<int:pk>/delete/",
        administration.DeleteAccountView.as_view(),
        name="delete-learner",
    ),
]
