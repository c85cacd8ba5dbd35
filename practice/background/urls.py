from django.urls import path

from practice.background import views

app_name = "background"
urlpatterns = [
    path("exports/<uuid:pk>/", views.show_export, name="export"),
    path("exports/<uuid:pk>/file/", views.download_export, name="file"),
]
