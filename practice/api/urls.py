from django.urls import include, path, re_path

from practice.api import errors, schema
from practice.api.views import (
    account,
    assignments,
    attempts,
    classes,
    members,
    prompts,
    pronunciations,
    scoring,
    tokens,
)

app_name = "api"
_endpoints = [
    ("score/", scoring.ScoreView, "score"),
    ("attempts/", attempts.AttemptListView, "attempts"),
    ("attempts/<int:pk>/", attempts.AttemptDetailView, "attempt"),
    ("attempts/<int:pk>/audio/", attempts.AttemptAudioView, "audio"),
    ("pronunciations/", pronunciations.PronunciationsView, "pronunciations"),
    ("prompts/", prompts.PromptListView, "prompts"),
    ("prompts/<int:pk>/", prompts.PromptDetailView, "prompt"),
    ("prompts/<int:pk>/pronunciations/", pronunciations.PromptPronunciationsView, "corrections"),
    ("classes/", classes.ClassListView, "classes"),
    ("classes/<int:pk>/", classes.ClassDetailView, "class"),
    ("classes/<int:pk>/code/", classes.JoinCodeView, "code"),
    ("classes/<int:pk>/teachers/", classes.TeacherListView, "teachers"),
    ("classes/<int:pk>/teachers/<int:teacher>/", classes.TeacherDetailView, "teacher"),
    ("classes/<int:pk>/members/", members.MemberListView, "members"),
    ("classes/<int:pk>/members/<int:learner>/", members.MemberDetailView, "member"),
    ("assignments/", assignments.AssignmentListView, "assignments"),
    ("assignments/<int:pk>/", assignments.AssignmentDetailView, "assignment"),
    ("assignments/<int:pk>/progress/", assignments.AssignmentProgressView, "progress"),
    ("account/", account.AccountView, "account"),
]
_api_patterns = [
    *(path(route, endpoint.as_view(), name=name) for route, endpoint, name in _endpoints),
    path("schema/", schema.serve_schema, name="schema"),
    path("docs/", schema.show_docs, name="docs"),
    re_path("", errors.handle_unknown_path, name="not-found"),
]
urlpatterns = [
    path("api/", include(_api_patterns)),
    path("tokens/", tokens.manage_tokens, name="tokens"),
    path("tokens/<int:pk>/revoke/", tokens.revoke_token, name="revoke-token"),
]
