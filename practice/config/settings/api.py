"""Settings of the REST API and the rate limits."""

# The limit per IP address applies only to unauthenticated requests. It is high because a whole
# school may share one address.
REQUESTS_PER_MINUTE = {
    "pages": {"account": 600, "address": 12_000},
    "takes": {"account": 120, "address": 3000},
    "sockets": {"account": 600, "address": 12_000},
    "api": {"account": 1200, "address": 12_000},
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["practice.api.authentication.BearerTokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "practice.api.schema.EndpointSchema",
    "EXCEPTION_HANDLER": "practice.core.error_handlers.handle_api_exception",
    "URL_FORMAT_OVERRIDE": None,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Hardop",
    "VERSION": "1",
    "DESCRIPTION": "Authenticate with `Authorization: Bearer TOKEN`. "
    "A token has the permissions of its account.",
    "SCHEMA_PATH_PREFIX": "/api/",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "SORT_OPERATIONS": False,
    "ENUM_NAME_OVERRIDES": {
        "AttemptKind": "practice.takes.models.Take.Kind",
        "AttemptStatus": "practice.api.views.attempts.ATTEMPT_STATUSES",
        "NewPromptKind": "practice.api.views.prompts.NEW_KINDS",
        "PromptKind": "practice.prompts.models.Kind",
        "ResultStatus": "practice.api.results.STATUSES",
        "WordStatus": "practice.api.results.WORD_STATUSES",
    },
}
