from django.urls import path

from practice.takes.views import attempts, recorder

app_name = "takes"
urlpatterns = [
    path("read/<int:pk>/", recorder.show_prompt, name="read"),
    path("read/<int:pk>/delete/", recorder.delete_own_text, name="delete-own-text"),
    path("<language:language>/own-text/", recorder.create_own_text, name="own-text"),
    path("microphone/", recorder.show_microphone_check, name="microphone"),
    path("takes/", recorder.post_take, name="post"),
    path("attempts/", attempts.AttemptListView.as_view(), name="attempts"),
    path("attempts/<int:pk>/", attempts.show_attempt, name="attempt"),
    path("attempts/<int:pk>/recording.wav", attempts.serve_attempt_recording, name="recording"),
    path("attempts/<int:pk>/delete/", attempts.delete_attempt, name="delete"),
]
