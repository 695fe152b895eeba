"""The value types and limits that the tools of play share."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from gamemcp_bevy.shared.values.spellings import vector

MAX_TEXT_LENGTH = 2_000
MAX_PER_ENTITY = 200
"""Of each of triggers, links, colliders and joints."""


Text = Annotated[str, Field(min_length=1, max_length=MAX_TEXT_LENGTH)]
Seconds = Annotated[float, Field(ge=0, le=86_400)]
Reach = Annotated[float, Field(ge=0.01, le=10_000)]
Size = Annotated[tuple[Reach, Reach, Reach], vector("xyz", uniform=True)]
Speed = Annotated[float, Field(gt=0, le=100)]
Amount = Annotated[int, Field(ge=-1_000_000_000, le=1_000_000_000)]
SoundName = Annotated[str, Field(min_length=1, max_length=1000)]
"""The path of a sound file, or any other text for the nearest synthesised sound."""

OR_A_NUMBER = BeforeValidator(lambda value: str(value) if type(value) is int else value)
"""For a text that may be given as a whole number."""
