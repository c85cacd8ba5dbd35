"""Tests the API endpoints for classes, rosters, prompts and assignments."""

from practice.prompts.models import Kind, Prompt
from tests.api.client import ApiClient


def test_enrol_creates_accounts_once_and_skips_unrelated_users(
    school, outsider, teacher_api, client
):
    created = teacher_api.post("classes/", {"name": " 3C ", "language": "nl"}).json()
    assert (created["name"], created["teachers"][0]["name"]) == ("3C", "teacher")
    members_path = f"classes/{created['id']}/members/"
    roster = [
        {"name": 'Öztürk,  "Zoë"\n', "student_number": "0017"},
        {"name": "Lea", "username": "LEARNER"},
        {"name": "Stranger", "username": "outsider"},
        {"name": "name", "username": "username", "student_number": "student_number"},
        {"name": "=Sam", "username": "has space"},
    ]
    first_rows = teacher_api.post(members_path, {"learners": roster}).json()
    assert [row["action"] for row in first_rows] == ["create", "add", "skip", "create", "skip"]
    assert first_rows[0]["learner"]["name"] == 'Öztürk, "Zoë"'
    assert "taken" in first_rows[2]["problem"]
    assert first_rows[1]["password"] is first_rows[2]["learner"] is None
    repeated_response = teacher_api.post(members_path, {"learners": roster}).json()
    assert [row["action"] for row in repeated_response] == [
        "present",
        "present",
        "skip",
        "present",
        "skip",
    ]
    assert repeated_response[0]["password"] == first_rows[0]["password"]
    assert len(teacher_api.list_ids(f"{members_path}?limit=2")) == 3

    assert client.login(
        username=first_rows[0]["learner"]["username"], password=first_rows[0]["password"]
    )
    assert teacher_api.post(members_path, {"learners": roster}).json()[0]["password"] is None
    teacher_api.delete(f"{members_path}{school.learner.pk}/")
    assert school.learner.pk not in teacher_api.list_ids(members_path)


def test_class_endpoints_update_class_and_hide_code_from_learners(school, teacher_api, learner_api):
    path = f"classes/{school.classroom.pk}/"
    assert learner_api.get(path).json()["code"] is None
    assert teacher_api.get(path).json()["code"] == school.classroom.code
    assert teacher_api.post(f"{path}code/").json()["code"] != school.classroom.code
    assert list(teacher_api.patch(path, {"name": "x" * 81}).json()["fields"]) == ["name"]
    assert teacher_api.patch(path, {"archived": True}).json()["name"] == "2B"
    assert teacher_api.list_ids("classes/?archived=false") == []
    changed = teacher_api.patch(path, {"archived": False, "name": "2C"}).json()
    assert (changed["archived"], changed["name"]) == (False, "2C")

    assert teacher_api.post(f"{path}teachers/", {"username": "learner"}).status_code == 400
    assert teacher_api.delete(f"{path}teachers/{school.teacher.pk}/").status_code == 409
    assert len(teacher_api.post(f"{path}teachers/", {"username": "Other"}).json()["teachers"]) == 2


def test_assignment_endpoints_create_update_and_withdraw(content, school, prompt, teacher_api):
    word = Prompt.objects.filter(language="nl", drill="man-maan").first()
    learner, classmate = ApiClient(school.learner), ApiClient(school.classmate)
    body = {"classroom": school.classroom.pk, "title": "Week 2", "due": "2030-01-31"}
    body |= {"prompts": [prompt.pk, word.pk], "learners": [school.learner.pk], "target": 7}
    created = teacher_api.post("assignments/", body).json()
    drill = Prompt.objects.filter(language="nl", drill="man-maan").values_list("pk", flat=True)
    assert created["prompts"] == [prompt.pk, *drill]
    path = f"assignments/{created['id']}/"
    assert learner.get(path).json() == created | {"learners": None}
    assert classmate.get(path).status_code == 404

    english = Prompt.objects.filter(language="en").first()
    private = Prompt.objects.create(language="nl", text="Mijn", owner=school.learner)
    for field, value in (
        *(("prompts", [english.pk]), ("prompts", [private.pk]), ("target", 11)),
        *(("learners", [school.other_teacher.pk]), ("due", "31-01-2030"), ("title", " ")),
    ):
        assert list(teacher_api.post("assignments/", body | {field: value}).json()["fields"]) == [
            field
        ]

    # After the only assigned learner has left the class, a PATCH must not extend the assignment to
    # the whole class.
    school.learner.memberships.all().delete()
    assert teacher_api.patch(path, {"title": "Week 3"}).json() == created | {"title": "Week 3"}
    changed = teacher_api.patch(path, {"learners": [], "target": None}).json()
    assert (changed["everyone"], changed["target"], changed["due"]) == (True, None, "2030-01-31")
    assert classmate.get(path).status_code == 200
    assert teacher_api.patch(path, {"withdrawn": True}).json()["withdrawn"]
    assert classmate.get(path).status_code == 404
    assert teacher_api.list_ids("assignments/?withdrawn=true") == [created["id"]]


def test_create_prompt_deduplicates_and_checks_permission_for_each_kind(
    content, school, teacher_api, administrator
):
    learner, administrator_api = ApiClient(school.learner), ApiClient(administrator)
    sentence = {"kind": "sentence", "language": "nl", "level": "A2", "topic": "Reizen"}
    for api, fields, repeat_status in (
        (learner, {"language": "nl"}, 200),
        (teacher_api, {"kind": "class", "classroom": school.classroom.pk}, 200),
        (administrator_api, sentence, 400),
    ):
        created = api.post("prompts/", fields | {"text": "De  pont vaart. Hij is vol."})
        assert (created.status_code, created.json()["text"]) == (201, "De pont vaart. Hij is vol.")
        assert Prompt.objects.get(pk=created.json()["id"]).phones
        repeated_response = api.post("prompts/", fields | {"text": "De pont vaart. Hij is vol."})
        assert repeated_response.status_code == repeat_status
        assert "text" in api.post("prompts/", fields | {"text": "Привет"}).json()["fields"]
        assert api.list_ids("prompts/?search=PONT VAART&language=nl") == [created.json()["id"]]
        assert api.delete(f"prompts/{created.json()['id']}/").status_code == 204
        assert api.list_ids("prompts/?search=pont vaart") == []

    assert teacher_api.post("prompts/", sentence | {"text": "Nee."}).status_code == 403
    # `classroom` without `kind` is rejected, or the text would silently become a private one.
    body_without_kind = {"language": "nl", "classroom": school.classroom.pk, "text": "Nee."}
    assert teacher_api.post("prompts/", body_without_kind).status_code == 400
    for api, kind in ((teacher_api, Kind.SENTENCE), (administrator_api, Kind.TEST)):
        protected_prompt = Prompt.objects.filter(kind=kind, removed=False).first()
        assert api.delete(f"prompts/{protected_prompt.pk}/").status_code == 403


def test_correct_pronunciation_applies_validates_and_reverts(school, teacher_api, learner_api):
    prompt = Prompt.objects.create(language="nl", text="Het huis.")
    path = f"prompts/{prompt.pk}/pronunciations/"
    original = learner_api.get(path).json()
    teacher_api.post(path, {"word": 1, "phones": "ɦ ʌu s"})
    assert learner_api.get(path).json()[1]["pronunciations"] == [["ɦ", "ʌu", "s"]]
    assert "phones" in teacher_api.post(path, {"word": 1, "phones": "q"}).json()["fields"]
    assert "word" in teacher_api.post(path, {"word": 2, "phones": "s"}).json()["fields"]
    assert teacher_api.post(path, {"word": 1, "phones": None}).json() == original
