"""The base of all specs, and the value types that several use."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

MAX_TEXT_LENGTH = 2_000
MAX_PER_ENTITY = 200
"""Of each of triggers, links, colliders and joints."""


class Spec(BaseModel):
    """Field names are both tool arguments and a stored format: add only fields with defaults."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _hex_digits(color: str) -> str:
    digits = color.strip().removeprefix("#").lower()
    if not re.fullmatch(r"[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8}", digits):
        raise ValueError("give a colour as #rrggbb or #rrggbbaa")
    return f"#{digits}"


HexColor = Annotated[str, AfterValidator(_hex_digits)]
Text = Annotated[str, Field(min_length=1, max_length=MAX_TEXT_LENGTH)]
Seconds = Annotated[float, Field(ge=0, le=86_400)]
Reach = Annotated[float, Field(ge=0.01, le=10_000)]
Speed = Annotated[float, Field(gt=0, le=100)]
Amount = Annotated[int, Field(ge=-1_000_000_000, le=1_000_000_000)]
SoundName = Annotated[str, Field(min_length=1, max_length=100)]
