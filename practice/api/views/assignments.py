"""Endpoints for assignments, and for learners' progress on them."""

from typing import Any

from django.db import transaction
from django.db.models import Case, Prefetch, Q, QuerySet, When
from django.forms import model_to_dict
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from practice.accounts.models import User
from practice.api.endpoint import Endpoint, IdField, InputSerializer, validate_form
from practice.api.pagination import PageQuery, build_page_response, build_page_serializer
from practice.assignments.forms import AssignmentForm, PromptPickerForm
from practice.assignments.models import MAX_ITEMS, Assignment, Item
from practice.assignments.services import create_assignment, update_assignment
from practice.classes.models import MAX_LEARNERS, Classroom
from practice.dashboard.queries import get_classroom_progress
from practice.takes.aggregates.prompt_progress import PROMPT_COMPLETED
from practice.takes.models import Effort


class AssignmentSerializer(serializers.ModelSerializer):
    prompts = serializers.SerializerMethodField()
    learners = serializers.SerializerMethodField(
        help_text="IDs of the assigned learners, if `everyone` is false. "
        "Null unless the authenticated user teaches the class."
    )

    class Meta:
        model = Assignment
        fields = [
            *("id", "classroom", "title", "due", "target", "prompts", "everyone", "learners"),
            *("sitting", "withdrawn"),
        ]

    def get_prompts(self, assignment: Assignment) -> list[int]:
        return [item.prompt_id for item in assignment.items.all()]

    def get_learners(self, assignment: Any) -> list[int] | None:
        return (
            [learner.pk for learner in assignment.learners.all()] if assignment.is_teacher else None
        )


class EffortSerializer(serializers.ModelSerializer):
    """Summary of one learner's attempts at one prompt of an assignment."""

    done = serializers.BooleanField(
        help_text="Whether the prompt has been scored and meets the assignment's `target`, "
        "if one is set."
    )

    class Meta:
        model = Effort
        fields = ["id", "learner", "prompt", "tries", "done", "best", "estimate", "latest"]
        extra_kwargs = {
            "best": {
                "help_text": "Highest score of the attempts. A teacher's score for an attempt "
                "replaces its automatic score."
            },
            "estimate": {"help_text": "Whether `best` is not yet validated against human raters."},
            "latest": {"help_text": "ID of the most recent attempt."},
        }


class _AssignmentFieldsSerializer(InputSerializer):
    title = serializers.CharField()
    due = serializers.DateField(help_text="Due date (inclusive), in the school's time zone.")
    target = serializers.FloatField(
        required=False, allow_null=True, help_text="Target score, from 1 to 10."
    )
    learners = serializers.ListField(
        child=IdField(),
        required=False,
        max_length=MAX_LEARNERS,
        help_text="IDs of the assigned learners. An empty list selects the whole class.",
    )


class NewAssignmentSerializer(_AssignmentFieldsSerializer):
    classroom = IdField()
    prompts = serializers.ListField(
        child=IdField(),
        min_length=1,
        max_length=MAX_ITEMS,
        help_text="IDs of prompts in the class's language, from the library or the class's texts. "
        "A drill word adds its entire drill, and a test sentence adds the entire test.",
    )


class AssignmentChangeSerializer(_AssignmentFieldsSerializer):
    withdrawn = serializers.BooleanField()
    everyone = serializers.BooleanField(
        help_text="If true, the assignment applies to the whole class. If omitted, changing "
        "`learners` to an empty list has the same effect."
    )


class AssignmentQuery(PageQuery):
    classroom = IdField(required=False)
    withdrawn = serializers.BooleanField(required=False)


class AssignmentListView(Endpoint):
    @extend_schema(
        "list_assignments", [AssignmentQuery], responses=build_page_serializer(AssignmentSerializer)
    )
    def get(self, request: Request) -> Response:
        """List assignments. Returns those assigned to the user or to classes that they teach."""
        query = self.parse_query(AssignmentQuery)
        assignments = _get_visible_assignments(request.user)
        return build_page_response(request, query, AssignmentSerializer, assignments)

    @extend_schema(
        "create_assignment", request=NewAssignmentSerializer, responses={201: AssignmentSerializer}
    )
    def post(self, request: Request) -> Response:
        """Create an assignment. The authenticated user must teach the class."""
        data = self.parse_body(NewAssignmentSerializer)
        classroom = self.get_editable_classroom(data["classroom"])
        form = validate_form(AssignmentForm(data, instance=Assignment(classroom=classroom)))
        prompt_form = PromptPickerForm.from_prompt_ids(classroom, data["prompts"])
        prompts = validate_form(prompt_form, items="prompts").cleaned_data["items"]
        create_assignment(form.instance, prompts, form.cleaned_data["learners"])
        return _build_assignment_response(request, form.instance.pk, status=201)


class AssignmentDetailView(Endpoint):
    @extend_schema("get_assignment", responses=AssignmentSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Get an assignment."""
        return _build_assignment_response(request, pk)

    @extend_schema(
        "change_assignment", request=AssignmentChangeSerializer, responses=AssignmentSerializer
    )
    def patch(self, request: Request, pk: int) -> Response:
        """Update, withdraw or restore an assignment. To preserve attempts, it cannot be deleted."""
        data = self.parse_body(AssignmentChangeSerializer)
        with transaction.atomic():
            assignment = get_object_or_404(Assignment.objects.select_for_update(), pk=pk)
            self.get_editable_classroom(assignment.classroom_id)
            # Validate only newly added learners, because a previously assigned learner may have
            # left the class and would fail validation.
            current_learners = {learner.pk: learner for learner in assignment.learners.all()}
            learner_ids = set(data.get("learners", current_learners))
            form_data = model_to_dict(assignment, ["title", "due", "target"]) | data
            form_data["learners"] = list(learner_ids - current_learners.keys())
            form = validate_form(AssignmentForm(form_data, instance=assignment))
            assignment.withdrawn = data.get("withdrawn", assignment.withdrawn)
            retained_learners = [
                current_learners[pk] for pk in learner_ids & current_learners.keys()
            ]
            everyone = (
                assignment.everyone if learner_ids == current_learners.keys() else not learner_ids
            )
            learners = [*retained_learners, *form.cleaned_data["learners"]]
            update_assignment(assignment, learners, data.get("everyone", everyone))
        return _build_assignment_response(request, pk)


class AssignmentProgressView(Endpoint):
    @extend_schema("list_progress", [PageQuery], responses=build_page_serializer(EffortSerializer))
    def get(self, request: Request, pk: int) -> Response:
        """List progress on an assignment. Prompts without an attempt are omitted.

        A teacher of the class receives every learner's progress; a learner receives only their own.
        """
        assignment: Any = get_object_or_404(_get_visible_assignments(request.user), pk=pk)
        progress = (
            get_classroom_progress(assignment.classroom)
            if assignment.is_teacher
            else request.user.efforts
        )
        rows = progress.filter(assignment=pk).annotate(
            done=Case(When(PROMPT_COMPLETED, then=True), default=False)
        )
        return build_page_response(request, self.parse_query(PageQuery), EffortSerializer, rows)


def _get_visible_assignments(user: User) -> QuerySet[Assignment]:
    """Return the assignments that `user` gives or receives, annotated with `is_teacher`."""
    is_teacher = Q(classroom__in=Classroom.objects.taught_by(user))
    return (
        Assignment.objects.filter(is_teacher | Q(pk__in=Assignment.objects.assigned_to(user)))
        .annotate(is_teacher=is_teacher)
        .prefetch_related(
            Prefetch("items", Item.objects.order_by("pk")),
            Prefetch("learners", User.objects.only("pk").order_by("pk")),
        )
    )


def _build_assignment_response(request: Request, pk: int, status: int = 200) -> Response:
    assignment = get_object_or_404(_get_visible_assignments(request.user), pk=pk)
    return Response(AssignmentSerializer(assignment).data, status=status)
