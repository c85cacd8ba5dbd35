from django.urls import include, path

from practice.classes.views import classrooms, enrolment, members

app_name = "classes"
_classroom_patterns = [
    path("settings/", classrooms.edit_class_settings, name="settings"),
    path("archive/", classrooms.archive_class, name="archive"),
    path("teachers/<int:pk>/remove/", classrooms.remove_teacher, name="remove-teacher"),
    path("learners/", members.list_learners, name="learners"),
    path("learners/import/", members.import_roster, name="import"),
    path("learners/cards/", members.show_cards, name="cards"),
    path("learners/code/", members.renew_code, name="renew-code"),
    path("learners/<int:pk>/reset/", members.create_reset_link, name="reset-link"),
    path("learners/<int:pk>/remove/", members.remove_learner, name="remove-learner"),
    path("leave/", enrolment.leave_class, name="leave"),
]
urlpatterns = [
    path("classes/", classrooms.list_classes, name="list"),
    path("classes/<int:class_id>/", include(_classroom_patterns)),
    path("join/", enrolment.enter_code, name="code"),
    path("join/<str:code>/", enrolment.join_class, name="join"),
    path("reset/<str:token>/", enrolment.reset_password, name="reset"),
]
