from django.urls import path

from practice.prompts.views import administration, editing, library

app_name = "prompts"
urlpatterns = [
    path("<language:language>/sentences/", library.list_sentences, name="sentences"),
    path("<language:language>/passages/", library.list_passages, name="passages"),
    path("<language:language>/sounds/<str:phone>/", library.show_sound, name="sound"),
    path("read/<int:pk>/model.wav", library.serve_model_recording, name="model-recording"),
    path("manage/texts/", administration.PromptListView.as_view(), name="manage"),
    path("manage/texts/add/", administration.AddPromptView.as_view(), name="add"),
    path("manage/texts/<int:pk>/remove/", administration.RemovePromptView.as_view(), name="remove"),
    path("manage/texts/<int:pk>/pronunciation/", editing.edit_pronunciation, name="pronunciation"),
    path("manage/texts/<int:pk>/recording/", editing.upload_model_recording, name="record-model"),
    path(
        "manage/texts/<int:pk>/recording/remove/",
        editing.remove_model_recording,
        name="remove-model",
    ),
]
