import json
from typing import Any

MAX_LISTED_NAMES = 10


class DiscriminantError(Exception):
    """A failure with the `code` and `details` of the JavaScript class of this name."""

    def __init__(self, code: str, message: str, details: dict[str, Any] | None = None) -> None:
        super().__init__(code, message, details)
        self.code, self.message, self.details = code, message, details or {}

    def __str__(self) -> str:
        return self.message


def format_names(*names: str) -> str:
    suffix = f" and {len(names) - MAX_LISTED_NAMES} more" if len(names) > MAX_LISTED_NAMES else ""
    return ", ".join(json.dumps(name, ensure_ascii=False) for name in names[:MAX_LISTED_NAMES]) + suffix


def create_invalid_value_error(
    parameter: str, expected: str, received: str, hint: str = "", *, code: str = "INVALID_OPTION", column: str = ""
) -> DiscriminantError:
    location = f" column {format_names(column)}" if column else ""
    message = f"Invalid {parameter}{location}: expected {expected}, received {received}. {hint}".rstrip()
    return DiscriminantError(code, message, {"parameter": parameter, "expected": expected, "received": received})
