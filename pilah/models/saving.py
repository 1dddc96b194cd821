"""The name that the loader inside every format-1 model folder imports. Nothing in pilah uses it."""

from pilah.migration.models import loads as loads
