"""The shape of config.json."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from pydantic.alias_generators import to_camel

LaunchMode = Literal["DirectPath", "CustomCommand", "SteamManaged", "SteamAppId", "EpicAppId"]
HookName = Literal["status", "stop", "kill"]
Port = Annotated[int, Field(ge=1, le=65535)]
Int64 = Annotated[int, Field(ge=-(2**63), lt=2**63)]
# GABS reads 0 as "the default".
Seconds = Annotated[float, Field(ge=0, le=86_400)]

HOOK_NAMES: tuple[HookName, ...] = get_args(HookName)
LAUNCH_MODES: tuple[LaunchMode, ...] = get_args(LaunchMode)
DEFAULT_NAME_LENGTH = 64
_HOOK_SECONDS = {"status": 5, "stop": 30, "kill": 10}
_DEFAULT_PORTS = (range(49152, 65536), range(32768, 49152), range(8000, 9000), range(9000, 10000), range(10000, 32768))


class Section(BaseModel):
    """An object in which an unknown key is a warning."""

    model_config = ConfigDict(
        strict=True, extra="allow", alias_generator=to_camel, frozen=True, defer_build=True, allow_inf_nan=False
    )

    @classmethod
    def known_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @model_validator(mode="before")
    @classmethod
    def _as_gabs_reads_it(cls, data: Any) -> Any:
        """GABS takes a key in any letter case, and null for a key that is left out."""
        if not isinstance(data, dict):
            return data
        spelling = {key.lower(): key for key in cls.known_keys()}
        respelt: dict[str, Any] = {}
        for key, value in data.items():
            name = spelling.get(key.lower()) or key
            if name in respelt:
                raise ValueError(f"{name} is given twice, in different letter case")
            if value is not None:
                respelt[name] = value
        return respelt


class ClosedSection(Section):
    """An object in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid")


class Hook(ClosedSection):
    command: str = Field(min_length=1)
    args: list[str] = []
    working_dir: str = ""
    env: dict[str, str] = {}
    unset_env: list[str] = []
    timeout_seconds: int = Field(0, ge=0, le=600)
    verify_timeout_seconds: int = Field(0, ge=0, le=600)
    running_exit_codes: list[int] = Field([0], min_length=1)
    stopped_exit_codes: list[int] = Field([1], min_length=1)

    def seconds(self, name: HookName) -> int:
        return self.timeout_seconds or _HOOK_SECONDS[name]


class Lifecycle(ClosedSection):
    status: Hook | None = None
    stop: Hook | None = None
    kill: Hook | None = None

    def hooks(self) -> dict[HookName, Hook]:
        return {name: hook for name in HOOK_NAMES if (hook := getattr(self, name)) is not None}


class Profile(ClosedSection):
    description: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    unset_env: list[str] = []
    working_dir: str = ""
    lifecycle: Lifecycle = Field(default_factory=Lifecycle)


class LaunchInput(ClosedSection):
    description: str = Field(min_length=1)
    type: Literal["boolean", "string", "integer"]
    args: list[str] = []
    env: dict[str, str] = {}
    profiles: list[str] = []
    enum: list[str] = []
    max_length: int = Field(1024, ge=1, le=65_536)
    pattern: str = ""
    minimum: Int64 = -(2**63)
    maximum: Int64 = 2**63 - 1


class Attach(ClosedSection):
    """The port and token of a game that somebody else starts."""

    port: Port
    token: str = Field(min_length=1)


class Entry(Section):
    """One game."""

    id: str = ""
    name: str = ""
    description: str = ""
    launch_mode: LaunchMode = "DirectPath"
    target: str = ""
    args: list[str] = []
    working_dir: str = ""
    stop_process_name: str = ""
    gabp_mode: str = ""
    env: dict[str, str] = {}
    unset_env: list[str] = []
    default_profile: str = ""
    profiles: dict[str, Profile] = {}
    launch_inputs: dict[str, LaunchInput] = {}
    lifecycle: Lifecycle = Field(default_factory=Lifecycle)
    # These four are ours. GABS warns of them and carries on.
    attach: Attach | None = None
    send_parameters: bool = False
    event_channels: list[str] | None = None
    concurrent_calls: int = Field(1, ge=1, le=1024)

    @field_validator("launch_mode", mode="before")
    @classmethod
    def _in_any_case(cls, mode: Any) -> Any:
        return {"": "DirectPath", **{known.lower(): known for known in LAUNCH_MODES}}.get(str(mode).lower(), mode)

    @field_validator("target", mode="before")
    @classmethod
    def _app_id_as_text(cls, target: Any) -> Any:
        return str(target) if type(target) is int else target

    @property
    def opens_url(self) -> bool:
        return self.launch_mode in ("SteamAppId", "EpicAppId")


class Startup(Section):
    process_start_seconds: Seconds = 0
    gabp_connect_seconds: Seconds = 0


class SessionTimeouts(Section):
    owner_lease_seconds: Seconds = 0


class Timeouts(Section):
    startup: Startup | None = None
    session: SessionTimeouts = Field(default_factory=SessionTimeouts)


class PortRange(Section):
    min: Port
    max: Port


class PortRanges(Section):
    custom_ranges: list[PortRange] = []


class Normalization(Section):
    enabled: bool = Field(False, alias="enableOpenAINormalization")
    preserve_original_name: bool = False
    max_tool_name_length: int = Field(0, ge=0)


class Config(Section):
    version: str = "1.0"
    games: dict[str, Entry] = {}
    timeouts: Timeouts = Field(default_factory=Timeouts)
    port_ranges: PortRanges = Field(default_factory=PortRanges)
    tool_normalization: Normalization | None = None
    # Holds whatever its value: tools/list never carries an outputSchema.
    strip_output_schema: bool = False
    api_key: str = ""

    def start_seconds(self, entry: Entry) -> float:
        if self.timeouts.startup is None:
            return 60 if entry.opens_url else 10
        return self.timeouts.startup.process_start_seconds or 10

    @property
    def connect_seconds(self) -> float:
        return (self.timeouts.startup.gabp_connect_seconds if self.timeouts.startup else 0) or 60

    @property
    def lease_seconds(self) -> float:
        return self.timeouts.session.owner_lease_seconds or 30

    @property
    def ports(self) -> tuple[range, ...]:
        return tuple(range(span.min, span.max + 1) for span in self.port_ranges.custom_ranges) or _DEFAULT_PORTS

    @property
    def longest_tool_name(self) -> int:
        chosen = self.tool_normalization
        return (chosen.max_tool_name_length if chosen and chosen.enabled else 0) or DEFAULT_NAME_LENGTH

    @property
    def names_originals(self) -> bool:
        chosen = self.tool_normalization
        return chosen is None or (chosen.enabled and chosen.preserve_original_name)
