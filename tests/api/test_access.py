"""Tests the status code of every API operation for every role."""

from django.db import transaction
from django.test import Client

from practice.accounts.models import User
from practice.api.schema import build_schema
from practice.prompts.models import Kind, Prompt
from tests.api.client import ApiClient

# Expected status codes for: the take's learner, a classmate, their teacher, another class's
# teacher, and the administrator.
ALL, IN_CLASS, OWN_OR_TAUGHT = (200,) * 5, (200, 200, 200, 404, 404), (200, 404, 200, 404, 404)
OWNER_DELETES = (204, 404, 403, 404, 404)
# The upload endpoints accept only multipart bodies, so they reject this test's JSON.
# test_scoring.py tests real uploads.
UNSUPPORTED_MEDIA = (415,) * 5


def expect_teacher_only(status):
    return (404, 404, status, 404, 404)


def test_every_operation_returns_expected_status_for_each_role(
    school, handed_in, prompt, administrator
):
    classroom, colleague = school.classroom, User.objects.create_user("c", is_teacher=True)
    classroom.teachers.add(colleague)
    text = Prompt.objects.create(classroom=classroom, kind=Kind.CLASS, language="nl", text="Ja")
    new_assignment = {
        "classroom": classroom.pk,
        "title": "New",
        "due": "2030-01-01",
        "prompts": [prompt.pk],
    }
    text_body, roster = {"language": "nl", "text": "Nee"}, {"learners": [{"name": "Sam"}]}
    attempt_path, prompt_path = f"attempts/{handed_in.pk}/", f"prompts/{text.pk}/"
    class_path, assignment_path = f"classes/{classroom.pk}/", f"assignments/{school.assignment.pk}/"
    operations = {
        "get_account": ("get", "account/", None, ALL),
        "score": ("post", "score/", text_body, UNSUPPORTED_MEDIA),
        "create_attempt": ("post", "attempts/", text_body, UNSUPPORTED_MEDIA),
        "list_attempts": ("get", "attempts/", None, ALL),
        "get_attempt": ("get", attempt_path, None, OWN_OR_TAUGHT),
        "get_audio": ("get", f"{attempt_path}audio/", None, OWN_OR_TAUGHT),
        "delete_attempt": ("delete", attempt_path, None, OWNER_DELETES),
        "delete_audio": ("delete", f"{attempt_path}audio/", None, OWNER_DELETES),
        "pronounce": ("get", "pronunciations/?language=nl&text=ja", None, ALL),
        "pronounce_long_text": ("post", "pronunciations/", text_body, ALL),
        "list_prompts": ("get", "prompts/", None, ALL),
        "create_prompt": ("post", "prompts/", text_body, (201,) * 5),
        "get_prompt": ("get", prompt_path, None, IN_CLASS),
        "delete_prompt": ("delete", prompt_path, None, (403, 403, 204, 404, 404)),
        "get_prompt_pronunciations": ("get", f"{prompt_path}pronunciations/", None, IN_CLASS),
        "correct_pronunciation": (
            *("post", f"{prompt_path}pronunciations/", {"word": 0, "phones": "j ɑ"}),
            (403, 403, 200, 404, 404),
        ),
        "list_classes": ("get", "classes/", None, ALL),
        "create_class": (
            *("post", "classes/", {"name": "3C", "language": "en"}),
            (403, 403, 201, 201, 201),
        ),
        "get_class": ("get", class_path, None, IN_CLASS),
        "change_class": ("patch", class_path, {"name": "2C"}, expect_teacher_only(200)),
        "renew_code": ("post", f"{class_path}code/", None, expect_teacher_only(200)),
        "add_teacher": (
            "post",
            f"{class_path}teachers/",
            {"username": "other"},
            expect_teacher_only(200),
        ),
        "remove_teacher": (
            "delete",
            f"{class_path}teachers/{colleague.pk}/",
            None,
            expect_teacher_only(204),
        ),
        "list_members": ("get", f"{class_path}members/", None, expect_teacher_only(200)),
        "enrol": ("post", f"{class_path}members/", roster, expect_teacher_only(200)),
        "remove_member": (
            "delete",
            f"{class_path}members/{school.learner.pk}/",
            None,
            expect_teacher_only(204),
        ),
        "list_assignments": ("get", "assignments/", None, ALL),
        "create_assignment": ("post", "assignments/", new_assignment, expect_teacher_only(201)),
        "get_assignment": ("get", assignment_path, None, IN_CLASS),
        "change_assignment": (
            "patch",
            assignment_path,
            {"withdrawn": True},
            expect_teacher_only(200),
        ),
        "list_progress": ("get", f"{assignment_path}progress/", None, IN_CLASS),
    }
    documented = [entry for path in build_schema()["paths"].values() for entry in path.values()]
    assert sorted(operations) == sorted(entry["operationId"] for entry in documented)

    users = [school.learner, school.classmate, school.teacher, school.other_teacher, administrator]
    clients = list(map(ApiClient, users))

    def get_status(client, *request):
        with transaction.atomic():
            status = client.send_request(*request).status_code
            transaction.set_rollback(True)
        return status

    for name, (method, path, body, expected) in operations.items():
        assert tuple(get_status(client, method, path, body) for client in clients) == expected, name
        assert Client().generic(method, f"/api/{path}").status_code == 401, name

    for outsider in clients[3:]:
        assert outsider.list_ids("attempts/") == outsider.list_ids("assignments/") == []
        assert outsider.list_ids(f"attempts/?classroom={classroom.pk}") == []
        assert classroom.pk not in outsider.list_ids("classes/")
        assert text.pk not in outsider.list_ids("prompts/")

    classroom.archived = True
    classroom.save()
    for name in ("change_class", "renew_code", "add_teacher", "enrol", "remove_member"):
        assert get_status(clients[2], *operations[name][:3]) == 409, name
    for name in ("create_assignment", "change_assignment"):
        assert get_status(clients[2], *operations[name][:3]) == 409, name
    for name in ("delete_prompt", "correct_pronunciation"):
        assert get_status(clients[2], *operations[name][:3]) == 403, name
