"""Overrides the settings of Wagtail's project template."""

from .base import MIDDLEWARE

WAGTAIL_ENABLE_UPDATE_CHECK = False
WAGTAIL_GRAVATAR_PROVIDER_URL = None
MIDDLEWARE = [*MIDDLEWARE, f"{__name__}.create_sign_in_middleware"]


def create_sign_in_middleware(get_response):
    """Returns a middleware that authenticates every request as the user "admin"."""
    from django.contrib.auth.models import User

    def handle_request(request):
        request.user = User.objects.get(username="admin")
        return get_response(request)

    return handle_request
