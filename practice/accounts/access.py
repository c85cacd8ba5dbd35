"""View authorization. A view requires login unless it is explicitly exempted."""

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.mixins import UserPassesTestMixin
from django.http import HttpRequest
from django.utils.decorators import method_decorator

from practice.accounts.models import User

allow_anonymous = method_decorator(login_not_required, name="dispatch")


class AdministratorRequiredMixin(UserPassesTestMixin):
    """Restricts a class-based view to superusers."""

    request: HttpRequest

    def test_func(self) -> bool:
        return get_authenticated_user(self.request).is_superuser


def get_authenticated_user(request: HttpRequest) -> User:
    """Return `request.user` typed as `User`, in a view that requires login."""
    assert isinstance(request.user, User), "request.user is anonymous; the view must require login"
    return request.user
