"""Editing a world by role and tier."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gamemcp_bevy.shared.tools import Arguments, EngineTool
from gamemcp_bevy.shared.values import Color, Name
from gamemcp_bevy.shared.values.blockout import (
    RegionId,
    Role,
    Tier,
)


class SetTier(Arguments):
    entity: Name
    tier: Tier


class SetRole(Arguments):
    entity: Name
    role: Role


class Rescale(Arguments):
    type: Literal["scale"]
    factor: float = Field(ge=0.001, le=1_000)


class Recolor(Arguments):
    type: Literal["recolor"]
    color: Color


class PlainAction(Arguments):
    type: Literal["remove", "hide", "show"]


class BulkModify(Arguments):
    role: Role | None = None
    tier: Tier | None = None
    region_id: RegionId | None = None
    action: Annotated[Rescale | Recolor | PlainAction, Field(discriminator="type")]

    @model_validator(mode="after")
    def _selects_something(self) -> Self:
        if self.role in (None, "untagged") and self.tier in (None, "untiered"):
            raise ValueError("give a role other than untagged, or a tier other than untiered")
        return self


SET_TIER = EngineTool(
    "gen_set_tier",
    SetTier,
    "Tag an entity of the 3D world as hero, medium or decorative, so that gen_bulk_modify can select it.",
    group="worldgen",
    idempotent=True,
    keywords="importance classify priority rank prominence landmark centerpiece focal main major minor filler "
    "background secondary promote demote mark significance showpiece",
)

SET_ROLE = EngineTool(
    "gen_set_role",
    SetRole,
    "Tag what an entity of the 3D world is, so that gen_bulk_modify can select it. gen_evaluate_scene lets the "
    "roles ground, lighting and audio float: use ground for a floating platform.",
    group="worldgen",
    idempotent=True,
    keywords="semantic category classify mark label categorize type kind purpose designate intentional "
    "deliberately exempt whitelist flagged hovering airborne prop structure vegetation treat false",
)

BULK_MODIFY = EngineTool(
    "gen_bulk_modify",
    BulkModify,
    "Scale, recolour, hide, show or remove every entity of a role, a tier or both, in one region or everywhere, "
    "as one undo step. Generated entities are already tagged.",
    group="worldgen",
    timeout=300,
    keywords="all trees vegetation buildings color mass edit autumn winter seasonal repaint tint bigger "
    "smaller taller shrink enlarge houses rocks props decorations foliage category type globally kind strip "
    "declutter",
)
