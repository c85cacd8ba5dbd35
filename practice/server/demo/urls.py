from django.urls import path

from practice.server.demo import views

app_name = "demo"
urlpatterns = [path("demo/<str:token>/", views.sign_in_demo_user, name="sign-in")]
