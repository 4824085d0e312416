"""What went wrong in a plugin's code, in its author's terms and not in pydantic's."""

import re

from pydantic import PydanticUserError, ValidationError

from heurika.core.errors import one_line


def frozen_attribute(error: BaseException) -> str:
    """What to say if a component assigned to itself; otherwise nothing."""
    if not isinstance(error, ValidationError) or error.errors()[0]["type"] != "frozen_instance":
        return ""
    return (
        f"it sets self.{error.errors()[0]['loc'][0]}, but it is frozen; keep state in local "
        'variables, and declare a setting in the body of the class, as in "size: int = 30"'
    )


def explained(error: BaseException) -> str:
    """One line on an error that a plugin's code raised."""
    lacks_type = (
        isinstance(error, PydanticUserError) and error.code == "model-field-missing-annotation"
    )
    if lacks_type and (line := re.search(r"`(\w+) = ", str(error))):
        return f'the setting {line[1]} needs a type, as in "{line[1]}: float = 1.5"'
    return frozen_attribute(error) or one_line(error)
