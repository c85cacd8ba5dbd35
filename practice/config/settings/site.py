"""Settings of the apps, middleware, templates, authentication and languages."""

from pathlib import Path

from django.utils.csp import CSP

_PACKAGE_DIR = Path(__file__).resolve().parents[2]
# templates/ and static/ are inside the package in a wheel, and next to it in a checkout.
_ASSETS_DIR = _PACKAGE_DIR if (_PACKAGE_DIR / "templates").is_dir() else _PACKAGE_DIR.parent

DEBUG = False
# Whether the site is a temporary demo. Only `hardop demo` sets it to True.
DEMO = False
ROOT_URLCONF = "practice.config.urls"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "django_tasks_db",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "practice.throttling",
    "practice.background",
    "practice.accounts",
    "practice.classes",
    "practice.prompts",
    "practice.regressions",
    "practice.assignments",
    "practice.takes",
    "practice.dashboard",
    "practice.rating",
    "practice.privacy",
    "practice.api",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "practice.throttling.middleware.ThrottlingMiddleware",
    # Every view requires authentication unless it is marked with `login_not_required`.
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "practice.accounts.middleware.PrivatePagesMiddleware",
    "practice.config.middleware.TimeZoneMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

SECURE_CSP: dict[str, list[str]] = {
    "default-src": [CSP.NONE],
    "script-src": [CSP.SELF],
    "style-src": [CSP.SELF],
    "img-src": [CSP.SELF],
    "connect-src": [CSP.SELF],
    # Allow blob: URLs, because an anonymous user's take is not stored and is played from memory.
    "media-src": [CSP.SELF, "blob:"],
    "form-action": [CSP.SELF],
    "base-uri": [CSP.NONE],
    "frame-ancestors": [CSP.NONE],
}

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "practice.config.context_processors.get_demo_context",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS_DIR / "static"]
SERVESTATIC_USE_FINDERS = True
# Browsers revalidate static files on every use, so they run no stale script after an upgrade.
SERVESTATIC_MAX_AGE = 0

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{validator}"}
    for validator in (
        "UserAttributeSimilarityValidator",
        "MinimumLengthValidator",
        "CommonPasswordValidator",
    )
]
PASSWORD_RESET_TIMEOUT = 24 * 3600
LOGIN_URL = "accounts:sign-in"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "progress:home"
# Cookies are not isolated by port, so Django's default names would clash with other sites on
# localhost.
SESSION_COOKIE_NAME = "hardop_session"
CSRF_COOKIE_NAME = "hardop_csrf"
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "practice.accounts.idempotency.handle_csrf_failure"

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("nl", "Nederlands")]
LOCALE_PATHS = [_PACKAGE_DIR / "locale"]
LANGUAGE_COOKIE_NAME = "hardop_language"
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LANGUAGE_COOKIE_SAMESITE = "Lax"
# Code of the default language to practise, as opposed to the interface language.
MAIN_PRACTICE_LANGUAGE = "nl"
# `TimeZoneMiddleware` activates the time zone that the administrator has configured.
TIME_ZONE = "UTC"
