"""Endpoints with which a teacher lists, imports and removes a classroom's learners."""

from dataclasses import replace
from typing import Any

from django.db import transaction
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from practice.api.endpoint import Endpoint, InputSerializer
from practice.api.pagination import PageQuery, build_page_response, build_page_serializer
from practice.api.views.account import PersonSerializer
from practice.classes import credentials, roster_import
from practice.classes.access import get_taught_classroom_or_404
from practice.classes.models import MAX_LEARNERS
from practice.classes.roster_parser import RosterEntry, parse_roster
from practice.storage.locks import acquire_advisory_lock
from scoring.errors import InputError
from scoring.tables import write_csv

ACTIONS = ("create", "add", "present", "skip")


class RosterRowSerializer(InputSerializer):
    name = serializers.CharField(max_length=150)
    username = serializers.CharField(
        required=False, max_length=150, help_text="Generated from `name` if omitted."
    )
    student_number = serializers.CharField(
        required=False,
        max_length=150,
        help_text="Identifier that matches this learner in later roster imports.",
    )


class RosterSerializer(InputSerializer):
    learners = serializers.ListField(
        child=RosterRowSerializer(), min_length=1, max_length=MAX_LEARNERS
    )


class EnrolmentSerializer(serializers.Serializer):
    """The result of importing one roster row."""

    action = serializers.ChoiceField(
        ACTIONS,
        help_text="`create`: a new account was enrolled. `add`: an account from another of the "
        "authenticated user's classes was enrolled. `present`: the learner was already enrolled. "
        "`skip`: the row was rejected.",
    )
    learner = PersonSerializer(allow_null=True)
    password = serializers.CharField(
        allow_null=True,
        help_text="The initial password, as printed on the sign-in card. "
        "Null after the account's first sign-in.",
    )
    problem = serializers.CharField(
        allow_null=True, help_text="The error message, if `action` is `skip`."
    )


class MemberListView(Endpoint):
    @extend_schema("list_members", [PageQuery], responses=build_page_serializer(PersonSerializer))
    def get(self, request: Request, pk: int) -> Response:
        """List the learners of a class. The authenticated user must teach the class."""
        learners = get_taught_classroom_or_404(request, pk).learners
        return build_page_response(request, self.parse_query(PageQuery), PersonSerializer, learners)

    @extend_schema("enrol", request=RosterSerializer, responses=EnrolmentSerializer(many=True))
    def post(self, request: Request, pk: int) -> Response:
        """Import a roster. Returns one result per row. A repeated import creates no duplicates."""
        classroom = self.get_editable_classroom(pk)
        entries = _parse_roster_rows(self.parse_body(RosterSerializer)["learners"])
        with transaction.atomic():
            # Acquire the same locks as `apply_roster_import`, in the same order, so that the
            # `steps` in the response are the steps that it applies.
            acquire_advisory_lock("rosters")
            acquire_advisory_lock("class", classroom.pk)
            steps = roster_import.plan_roster_import(classroom, request.user, entries)
            roster_import.apply_roster_import(classroom, request.user, entries)
            members = {learner.username: learner for learner in classroom.learners}
        passwords = dict(credentials.get_unused_cards(classroom, request.user))
        rows = [
            {
                "action": step.action,
                "learner": (learner := members[step.learner.username] if step.learner else None),
                "password": learner and passwords.get(learner),
                "problem": step.error or None,
            }
            for step in steps
        ]
        return Response(EnrolmentSerializer(rows, many=True).data)


class MemberDetailView(Endpoint):
    @extend_schema("remove_member", responses={204: None})
    def delete(self, request: Request, pk: int, learner: int) -> Response:
        """Remove a learner from a class. The learner's account and attempts are retained."""
        classroom = self.get_editable_classroom(pk)
        member = get_object_or_404(classroom.learners, pk=learner)
        classroom.memberships.filter(learner=member).delete()
        return Response(status=204)


def _parse_roster_rows(rows: list[dict[str, Any]]) -> list[RosterEntry]:
    """Parse `rows` via CSV, so names are normalised and validated as in an uploaded roster."""
    columns = list(RosterRowSerializer().fields)
    table = [[" ".join(row.get(column, "").split()) for column in columns] for row in rows]
    try:
        # `parse_roster` drops rows that equal the header. The extra "row" column makes every data
        # row differ from it.
        entries = parse_roster(write_csv([*columns, "row"], [[*cells, 0] for cells in table]))
    except InputError as error:
        raise ValidationError({"learners": str(error)}) from error
    return [replace(entry, line=index) for index, entry in enumerate(entries)]
