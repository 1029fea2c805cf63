"""The store's tables, in one module for each source of their rows. Import them from here.

A change to a table needs the same change in the latest migration, or a new one if that is released.
"""

# ruff: noqa: F403
from .accounts import *
from .base import *
from .derived import *
from .entered import *
from .imported import *
