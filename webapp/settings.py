"""What differs between sites comes from the environment: see docs/reference/settings.md."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from earmark.runtime.folders import data_folder
from webapp.data_files import compiled_catalogues, secret_key

env = environ.Env()

HOME = data_folder()
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)

SECRET_KEY = env.str("EARMARK_SECRET_KEY", "") or secret_key()
SECRET_KEY_FALLBACKS = [secret_key()]  # After a restore, the key that signed its sessions.
DEBUG = env.bool("EARMARK_DEBUG", False)

# The address that people type, such as https://lab.example.org/captions/.
SITE_URL = env.str("EARMARK_URL", "")
_site = urlsplit(SITE_URL)
PUBLIC_ORIGIN = SITE_URL and f"{_site.scheme}://{_site.netloc}"  # `serve --share` sets it too.
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("EARMARK_ALLOWED_HOSTS", default=[])]
if SITE_URL:
    if _site.scheme not in ("http", "https") or not _site.hostname:
        raise ImproperlyConfigured("EARMARK_URL must start with http:// or https://")
    ALLOWED_HOSTS.append(_site.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_ORIGIN]
FORCE_SCRIPT_NAME = _site.path.rstrip("/") or None
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = FORCE_SCRIPT_NAME or "/"

# Earmark does not speak TLS itself, so an https address means that a proxy stands in front.
BEHIND_PROXY = _site.scheme == "https"
if BEHIND_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "webapp",
    "evaluation",
    "captioning",
    "annotation",
    "projects",
    "django.forms",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "webapp.middleware.tag_request",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "webapp.middleware.ExplainErrors",
]
ROOT_URLCONF = "webapp.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "webapp.navigation.project_context",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "webapp.rendering",
            ],
        },
    }
]
FORM_RENDERER = "webapp.rendering.Renderer"

DATABASES: dict[str, dict[str, Any]]
if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db_url("DATABASE_URL")}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "earmark.db"}}
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # With fifty raters at once, most requests fail on Django's defaults, and none on these.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
REDIS_URL = env.str("REDIS_URL", "")
QUEUE_PREFIX = env.str("EARMARK_QUEUE_PREFIX", "earmark:")  # For sites that share one Redis.

MEDIA_ROOT = HOME / "media"
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "projects.files.WholeFileStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if env.str("EARMARK_S3_BUCKET", ""):
    _endpoint = env.str("EARMARK_S3_ENDPOINT", "")
    _addressing = "virtual" if ".aliyuncs.com" in _endpoint else None  # OSS takes no other.
    STORAGES["default"] = {
        "BACKEND": "projects.bucket.BucketStorage",
        "OPTIONS": {
            "bucket_name": env.str("EARMARK_S3_BUCKET"),
            "endpoint_url": _endpoint or None,
            "addressing_style": env.str("EARMARK_S3_ADDRESSING", "") or _addressing,
            "max_memory_size": 8 * 1024 * 1024,
        },
    }
STATIC_URL = f"{FORCE_SCRIPT_NAME or ''}/static/"
WHITENOISE_USE_FINDERS = True  # Serves from the packages, so there is nothing to collect.
WHITENOISE_AUTOREFRESH = DEBUG
MAX_REQUEST_BYTES = 20 * 1024**3

AUTH_USER_MODEL = "projects.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:sign-in"
LOGIN_REDIRECT_URL = "home"
SESSION_COOKIE_AGE = 90 * 24 * 3600  # Many raters have no password to come back with.
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "media-src": ["'self'", "blob:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LOCALE_PATHS = [compiled_catalogues()]
TIME_ZONE = env.str("EARMARK_TIME_ZONE", "UTC")

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],  # projects.api.APIView has them.
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "projects.api.answer_error",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Earmark",
    "DESCRIPTION": Path(__file__).with_name("api_introduction.md").read_text("utf-8"),
    "VERSION": "1",
    "SERVERS": [{"url": FORCE_SCRIPT_NAME or "/"}],
    "SCHEMA_PATH_PREFIX": "/api/v1/projects/{slug}",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],  # Choices stay inline: many models have a `state` of their own.
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {"context": {"()": "projects.logs.ContextFilter"}},
    "formatters": {"line": {"format": "%(asctime)s %(levelname)s [%(context)s] %(message)s"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "filters": ["context"], "formatter": "line"}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "WARNING"},
        "waitress.queue": {"level": "ERROR"},
        **{
            name: {"level": env.str("EARMARK_LOG_LEVEL", "INFO").upper()}
            for name in ("projects", "webapp")
        },
    },
}
