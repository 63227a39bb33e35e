"""Label Studio's Django settings, made private and safe for several writers."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import environ

# The stock settings read this module back while they load, so their base has to be here first.
from core.settings.base import *  # noqa: F403
from label_studio.core.settings import label_studio as stock
from label_studio.core.settings.label_studio import *  # noqa: F403

ROOT_URLCONF = "routes"
MIDDLEWARE = ["caching.keep_clips", *stock.MIDDLEWARE, "guard.Guard"]
TEMPLATES = [{**stock.TEMPLATES[0], "DIRS": [stock.TEMPLATES_DIR, Path(__file__).with_name("templates")]}]
WORKSPACE_ROOT = Path(os.environ.get("TOXCURATE_WORKSPACE", ""))

if database_url := os.environ.get("TOXCURATE_DATABASE"):
    DJANGO_DB = stock.DJANGO_DB_POSTGRESQL
    DATABASES = {"default": environ.Env.db_url_config(database_url)}
else:
    # Writers queue for the lock. With the stock options they fail and are retried, and a retried
    # import silently loses part of its payload. secure_delete overwrites what `forget` purges.
    stock.DATABASES["default"]["OPTIONS"] = {
        "timeout": 120,
        "transaction_mode": "IMMEDIATE",
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
    }
DATABASES["default"].update(CONN_MAX_AGE=None, CONN_HEALTH_CHECKS=True)

PASSWORD_HASHERS = ["hashing.GeneratedPasswordHasher"]
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
CORS_ALLOW_ALL_ORIGINS = False
if public_url := os.environ.get("TOXCURATE_PUBLIC_URL"):
    ALLOWED_HOSTS.append(urlsplit(public_url).hostname)
    CSRF_TRUSTED_ORIGINS = [public_url]
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = public_url.startswith("https:")

# Enforced, so that no page can make an annotator's browser contact another host.
CSP_REPORT_ONLY = False
CSP_INCLUDE_NONCE_IN = []
CSP_DEFAULT_SRC = ("'self'", "'unsafe-inline'", "'unsafe-eval'", "data:", "blob:")
CSP_STYLE_SRC = CSP_SCRIPT_SRC = CSP_IMG_SRC = CSP_CONNECT_SRC = None
CSP_FRAME_ANCESTORS = ("'self'",)
