"""Where the SQL and YAML files that ship with gridtally lie."""

from importlib import import_module
from pathlib import Path

CONFIG = Path(import_module("gridtally.config").__path__[0])
SQL = Path(import_module("gridtally.sql").__path__[0])
