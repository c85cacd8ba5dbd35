"""An API test client that authenticates with a token and validates responses by the schema."""

import re
from functools import cache, partialmethod

import requests
import schemathesis
from django.test import Client
from urllib3 import HTTPResponse

from practice.api.models import Token
from practice.api.schema import build_schema
from tools.support.processes import TIMEOUT_SECONDS


def issue_token(user):
    return Token(user=user, name="Test").issue_secret()


def build_auth_header(token):
    return {"Authorization": f"Bearer {token}"}


def upload_audio(site_url, path, token, audio, **fields):
    """POST `audio` and `fields` as a multipart form to the live server at `site_url`."""
    with requests.Session() as session:
        session.trust_env = False
        return session.post(
            f"{site_url}/api/{path}",
            data=fields,
            files={"audio": audio},
            headers=build_auth_header(token),
            timeout=TIMEOUT_SECONDS,
        )


@cache
def load_schema():
    return schemathesis.openapi.from_dict(build_schema())


def assert_matches_schema(method, path, response):
    route = re.sub(r"/\d+/", "/{}/", path.partition("?")[0])
    (name,) = (name for name in build_schema()["paths"] if re.sub(r"{\w+}", "{}", name) == route)
    assert str(response.status_code) in build_schema()["paths"][name][method]["responses"]
    if response.headers.get("Content-Type") == "application/json":
        load_schema()[name][method].validate_response(_to_requests_response(response))


def _to_requests_response(django_response):
    response = requests.Response()
    response.status_code, response._content = django_response.status_code, django_response.content
    response.headers.update(django_response.headers)
    response.request = requests.Request("GET", "http://127.0.0.1/").prepare()
    response.raw = HTTPResponse(headers=dict(django_response.headers), version=11)
    return response


class ApiClient:
    def __init__(self, user):
        self.token = issue_token(user)
        self.client = Client(enforce_csrf_checks=True, headers=build_auth_header(self.token))

    def send_request(self, method, path, body=None, **headers):
        options = {} if body is None else {"data": body, "content_type": "application/json"}
        response = getattr(self.client, method)(f"/api/{path}", headers=headers, **options)
        assert_matches_schema(method, f"/api/{path}", response)
        return response

    get, post = partialmethod(send_request, "get"), partialmethod(send_request, "post")
    patch, delete = partialmethod(send_request, "patch"), partialmethod(send_request, "delete")

    def list_ids(self, path):
        """Return the IDs of the items on all pages of the list endpoint `path`."""
        item_ids = []
        while path:
            page = self.get(path).json()
            item_ids += [item["id"] for item in page["results"]]
            path = page["next"] and page["next"].partition("/api/")[2]
        return item_ids
