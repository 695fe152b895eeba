"""The materials that each biome builds with."""

from dataclasses import dataclass, replace
from typing import Literal

from gamemcp_bevy.shared.values.blockout import Biome, Season


@dataclass(frozen=True)
class Style:
    """Where there are several colours, a prop's variant picks one."""

    dwelling: Literal["timbered", "adobe", "cabin", "stilts", "roundhouse", "igloo", "stone"]
    walls: tuple[str, ...]
    roofs: tuple[str, ...]
    stone: str
    wood: str
    leaves: tuple[str, ...]
    grass: str
    needles: tuple[str, ...] = ("#24573a", "#2f6a3e", "#3b7443")
    snowy: bool = False


_STYLES: dict[Biome, Style] = {
    "temperate_forest": Style(
        "timbered", ("#efe4c8", "#e6d3a8", "#f2ece0"), ("#a8432f", "#8a4a32", "#4f5b6b", "#b5603a"),
        "#9b978e", "#664628", ("#3f7d31", "#559238", "#6fa03a", "#35702f"), "#6fa640",
    ),
    "desert": Style(
        "adobe", ("#e0b17c", "#efdab4", "#cf9461"), ("#2f8f9d", "#b8452f", "#d9a032"),
        "#c49a66", "#6f4e2e", ("#5d8a3a", "#74963f"), "#a89a52",
    ),
    "tundra": Style(
        "cabin", ("#7a5233", "#8a3a2c", "#664830"), ("#5f7040", "#4d5258"),
        "#85878a", "#553d29", ("#a8833a", "#7f8a43", "#9c5a34"), "#a39a5c",
    ),
    "tropical": Style(
        "stilts", ("#c9a566", "#b8904f"), ("#d8b95e", "#c2a04a"),
        "#8c9280", "#77573a", ("#2f9440", "#4fae3a", "#24803f"), "#5cb53e",
    ),
    "swamp": Style(
        "stilts", ("#75664c", "#635a48"), ("#7f7a45", "#5f6340"),
        "#6f7868", "#453827", ("#566f33", "#6b7d3a", "#465f35"), "#77843c",
    ),
    "volcanic": Style(
        "stone", ("#77706e", "#665f60"), ("#8c2f24", "#33303a"),
        "#837b7a", "#30261f", ("#6b4a2c", "#59502e"), "#75603a",
    ),
    "arctic": Style(
        "igloo", ("#7a5233", "#8a3a2c"), ("#4d5258",),
        "#7d8794", "#5a4130", ("#4a6a55",), "#b0b394", snowy=True,
    ),
    "savanna": Style(
        "roundhouse", ("#b8703f", "#c98a52"), ("#c9a855", "#a98a45"),
        "#a58868", "#5f452c", ("#6f8a35", "#869a3c"), "#d1b85c",
    ),
}  # fmt: skip


def style_of(biome: Biome, season: Season) -> Style:
    style = _STYLES[biome]
    match season:
        case "autumn":
            return replace(style, leaves=("#d9772a", "#c2452a", "#e0ac34", "#a85a26"), grass="#b3a04c")
        case "spring":
            return replace(style, leaves=("#f4b3cc", "#f9dce6", "#8cc152", "#ee9cbd"))
        case "winter":
            return replace(style, snowy=True, grass="#b0b394")
    return style
