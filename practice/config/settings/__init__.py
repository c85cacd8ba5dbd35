"""Django settings. Importing them writes nothing; `bootstrap` creates the data directory."""

# ruff: noqa: F403
from practice.config.settings.api import *
from practice.config.settings.background import *
from practice.config.settings.limits import *
from practice.config.settings.serving import *
from practice.config.settings.site import *
from practice.config.settings.storage import *
