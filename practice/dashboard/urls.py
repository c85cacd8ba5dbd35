from django.urls import include, path

from practice.dashboard.views import exports, overview, reviews

app_name = "dashboard"
_classroom_patterns = [
    path("", overview.show_grid, name="grid"),
    path("trends/", overview.show_trends, name="trends"),
    path("learners/<int:pk>/", overview.show_learner, name="learner"),
    path("sounds/", overview.show_sound_map, name="sounds"),
    path("sounds/<str:phone>/assign/", overview.create_drill_assignment, name="assign-drill"),
    path("learners/<int:pk>/examples/", overview.show_examples, name="examples"),
    path("review/", reviews.show_review_queue, name="queue"),
    path("review/<int:pk>/", reviews.review_take, name="review"),
    path("review/<int:pk>/recording.wav", reviews.stream_recording, name="recording"),
    path("review/<int:pk>/praat.zip", exports.download_praat_archive, name="praat"),
    path("export/", exports.list_exports, name="export"),
    path("export/<slug:name>.<slug:form>", exports.download_spreadsheet, name="sheet"),
]
urlpatterns = [path("classes/<int:class_id>/", include(_classroom_patterns))]
