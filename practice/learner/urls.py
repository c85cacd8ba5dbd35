from django.urls import include, path

from practice.learner.views import assessment, drills, homework, progress

_homework_patterns = [
    path("assignments/", homework.list_assignments, name="list"),
    path("assignments/<int:pk>/", homework.show_assignment, name="assignment"),
    path("assignments/<int:pk>/<int:number>/", homework.show_step, name="step"),
]
_drill_patterns = [
    path("<language:language>/pairs/", drills.list_drills, name="list"),
    path("<language:language>/pairs/<slug:slug>/", drills.show_pair, name="drill"),
    path("<language:language>/pairs/<slug:slug>/<int:number>/", drills.show_pair, name="pair"),
]
_assessment_patterns = [
    path("<language:language>/test/", assessment.show_introduction, name="introduction"),
    path("<language:language>/test/<uuid:sitting>/", assessment.show_sitting, name="sitting"),
]
_progress_patterns = [
    path("", progress.show_home, name="home"),
    path("progress/", progress.redirect_to_progress, name="latest"),
    path("<language:language>/progress/", progress.show_progress, name="progress"),
    path("<language:language>/next/", progress.redirect_to_suggestion, name="next"),
]
urlpatterns = [
    path("", include((_homework_patterns, "homework"))),
    path("", include((_drill_patterns, "drills"))),
    path("", include((_assessment_patterns, "assessment"))),
    path("", include((_progress_patterns, "progress"))),
]
