"""Tools for running the course. Not for students: this folder holds the solutions."""

import sys

# jsonschema, and so nbformat, would spend seconds on this grammar of IRIs. No notebook needs it.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
