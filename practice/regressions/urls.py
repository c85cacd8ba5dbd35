from django.urls import path

from practice.regressions import views

app_name = "regressions"
urlpatterns = [
    path("manage/calibration/", views.RegressionsView.as_view(), name="list"),
    path("manage/calibration/<int:pk>/", views.ChangeView.as_view(), name="change"),
    path("manage/calibration/<int:pk>/export/", views.ExportView.as_view(), name="export"),
]
