from django.urls import include, path

from practice.assignments import views

app_name = "assignments"
_classroom_patterns = [
    path("assignments/new/", views.add_assignment, name="new"),
    path("assignments/<int:pk>/", views.edit_assignment, name="edit"),
    path("assignments/<int:pk>/withdraw/", views.withdraw_assignment, name="withdraw"),
    path("texts/", views.list_class_texts, name="texts"),
    path("texts/record/", views.select_prompts_to_record, name="record"),
    path("texts/<int:pk>/remove/", views.remove_text, name="remove-text"),
]
urlpatterns = [path("classes/<int:class_id>/", include(_classroom_patterns))]
