"""The endpoint that returns the authenticated user's account."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from practice.api.endpoint import Endpoint


class PersonSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    username = serializers.CharField()
    name = serializers.CharField()


class AccountSerializer(PersonSerializer):
    can_teach = serializers.BooleanField()
    administrator = serializers.BooleanField(source="is_superuser")


class AccountView(Endpoint):
    @extend_schema("get_account", responses=AccountSerializer)
    def get(self, request: Request) -> Response:
        """Get the account of the authenticated user."""
        return Response(AccountSerializer(request.user).data)
