"""Settings that hold a length of time."""

from typing import Annotated

from pydantic import AfterValidator, Field

# People write a huge number to mean never. Fifty years means the same, and no date or timer overflows on it.
_NEVER_HOURS = 50 * 365 * 24.0

Seconds = Annotated[float, Field(gt=0), AfterValidator(lambda seconds: min(seconds, _NEVER_HOURS * 3600))]
Hours = Annotated[float, Field(ge=0), AfterValidator(lambda hours: min(hours, _NEVER_HOURS))]
