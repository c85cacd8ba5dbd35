"""Endpoints for classrooms, their join codes and their teachers."""

from django.db.models import Prefetch, Q, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from practice.accounts.models import User
from practice.api.endpoint import Endpoint, InputSerializer, LanguageField, validate_form
from practice.api.errors import ArchivedClassroomError, LastTeacherError
from practice.api.pagination import PageQuery, build_page_response, build_page_serializer
from practice.classes import services
from practice.classes.access import get_taught_classroom_or_404
from practice.classes.forms import CoTeacherForm, NewClassForm, RenameClassForm
from practice.classes.models import Classroom


class TeacherSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField(source="get_full_name")


class ClassSerializer(serializers.ModelSerializer):
    language = LanguageField()
    teachers = TeacherSerializer(many=True)
    code = serializers.SerializerMethodField(
        help_text="The join code. Null unless the authenticated user teaches the class."
    )

    class Meta:
        model = Classroom
        fields = ["id", "name", "language", "archived", "teachers", "code"]

    def get_code(self, classroom: Classroom) -> str | None:
        return classroom.code if classroom.is_teacher else None  # type: ignore[attr-defined]


class NewClassSerializer(InputSerializer):
    name = serializers.CharField()
    language = LanguageField()


class ClassChangeSerializer(InputSerializer):
    name = serializers.CharField()
    archived = serializers.BooleanField()


class NewTeacherSerializer(InputSerializer):
    username = serializers.CharField()


class ClassQuery(PageQuery):
    archived = serializers.BooleanField(required=False)


class ClassListView(Endpoint):
    @extend_schema("list_classes", [ClassQuery], responses=build_page_serializer(ClassSerializer))
    def get(self, request: Request) -> Response:
        """List classes. Returns those that the authenticated user teaches or is enrolled in."""
        query, classrooms = self.parse_query(ClassQuery), _get_visible_classrooms(request.user)
        return build_page_response(request, query, ClassSerializer, classrooms)

    @extend_schema("create_class", request=NewClassSerializer, responses={201: ClassSerializer})
    def post(self, request: Request) -> Response:
        """Create a class. The authenticated user becomes its teacher."""
        if not request.user.can_teach:
            raise PermissionDenied("Only a teacher can make a class.")
        form = validate_form(NewClassForm(self.parse_body(NewClassSerializer)))
        classroom = services.create_classroom(form.instance, request.user)
        return _build_classroom_response(request, classroom.pk, status=201)


class ClassDetailView(Endpoint):
    @extend_schema("get_class", responses=ClassSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Get a class."""
        return _build_classroom_response(request, pk)

    @extend_schema("change_class", request=ClassChangeSerializer, responses=ClassSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """Rename, archive or restore a class. To preserve submissions, it cannot be deleted."""
        classroom = get_taught_classroom_or_404(request, pk)
        data = self.parse_body(ClassChangeSerializer)
        if "name" in data:
            if classroom.archived and data.get("archived", True):
                raise ArchivedClassroomError
            validate_form(RenameClassForm(data, instance=classroom))
        classroom.archived = data.get("archived", classroom.archived)
        classroom.save(update_fields=data)
        return _build_classroom_response(request, pk)


class JoinCodeView(Endpoint):
    @extend_schema("renew_code", request=None, responses=ClassSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Regenerate a class's join code. The previous code becomes invalid."""
        services.renew_code(self.get_editable_classroom(pk))
        return _build_classroom_response(request, pk)


class TeacherListView(Endpoint):
    @extend_schema("add_teacher", request=NewTeacherSerializer, responses=ClassSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Add a teacher to a class."""
        classroom = self.get_editable_classroom(pk)
        form = validate_form(CoTeacherForm(self.parse_body(NewTeacherSerializer)))
        classroom.teachers.add(form.cleaned_data["username"])
        return _build_classroom_response(request, pk)


class TeacherDetailView(Endpoint):
    @extend_schema("remove_teacher", responses={204: None})
    def delete(self, request: Request, pk: int, teacher: int) -> Response:
        """Remove a teacher from a class. Removing the only teacher fails with status 409."""
        classroom = get_taught_classroom_or_404(request, pk)
        removed_teacher = get_object_or_404(classroom.teachers, pk=teacher)
        if not services.remove_teacher(classroom, removed_teacher):
            raise LastTeacherError
        return Response(status=204)


def _get_visible_classrooms(user: User) -> QuerySet[Classroom]:
    """Return the classrooms that `user` teaches or belongs to, annotated with `is_teacher`."""
    is_teacher = Q(pk__in=Classroom.objects.taught_by(user))
    classrooms = Classroom.objects.filter(
        is_teacher | Q(pk__in=user.memberships.values("classroom"))
    )
    teachers = Prefetch("teachers", User.objects.order_by("pk"))
    return classrooms.annotate(is_teacher=is_teacher).prefetch_related(teachers)


def _build_classroom_response(request: Request, pk: int, status: int = 200) -> Response:
    classroom = get_object_or_404(_get_visible_classrooms(request.user), pk=pk)
    return Response(ClassSerializer(classroom).data, status=status)
