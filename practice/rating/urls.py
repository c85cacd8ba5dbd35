from django.urls import include, path

from practice.rating.views import results, rounds, tasks

app_name = "rating"
_round_patterns = [
    path("", rounds.show_round, name="round"),
    path("raters/", rounds.invite_rater, name="invite"),
    path("raters/<int:pk>/remove/", rounds.remove_rater, name="remove-rater"),
    path("natives/", rounds.add_native_item, name="natives"),
    path("natives/<int:pk>/remove/", rounds.remove_native_item, name="remove-native"),
    path("start/", rounds.start_round, name="start"),
    path("close/", rounds.close_round, name="close"),
    path("delete/", rounds.delete_round, name="delete"),
    path("report/", results.show_report, name="report"),
    path("ratings.csv", results.export_ratings, name="ratings"),
    path("scores.jsonl", results.export_scores, name="scores"),
    path("calibration/", results.calibrate_round, name="calibration"),
]
urlpatterns = [
    path("classes/<int:class_id>/rounds/", rounds.list_rounds, name="rounds"),
    path("classes/<int:class_id>/rounds/new/", rounds.create_round, name="new"),
    path("classes/<int:class_id>/rounds/<int:round_id>/", include(_round_patterns)),
    path("classes/<int:class_id>/consent/", tasks.edit_consent, name="consent"),
    path("rate/<int:round_id>/", tasks.show_rater_home, name="work"),
    path("rate/<int:round_id>/<int:position>/", tasks.rate_task, name="task"),
    path("rate/<int:round_id>/<int:position>/<int:number>.wav", tasks.serve_clip, name="clip"),
]
