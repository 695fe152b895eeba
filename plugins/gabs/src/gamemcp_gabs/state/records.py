"""The files in a game's state folder. Each is JSON with a `version`; times are seconds since 1970."""

import hashlib
import time
import uuid
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from gamemcp.processes import Process
from gamemcp_gabs.config.model import Lifecycle

Action = Literal["start", "stop", "kill"]


def new_id() -> str:
    return str(uuid.uuid4())


def timestamp(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def salted_digest(salt: str, text: str) -> str:
    return hashlib.sha256((salt + text).encode(errors="replace")).hexdigest()[:32]


class Record(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, defer_build=True)


class File(Record):
    version: Literal[1] = 1


class Owner(Record):
    """A server, or a command line while it runs."""

    process: Process
    instance: str


class Operation(Record):
    id: str = Field(default_factory=new_id)
    action: Action
    executor: Owner
    started_at: float = Field(default_factory=time.time)
    deadline: float

    def as_json(self) -> dict[str, Any]:
        return {
            "action": self.action,
            "attemptStartedAt": timestamp(self.started_at),
            "deadline": timestamp(self.deadline),
        }


class Endpoint(Record):
    port: int = Field(ge=1, le=65535)
    token: str


class EndpointCache(File, Endpoint):
    """The latest launch's endpoint. GABS_BRIDGE_PATH names this file."""

    game_id: str


class Context(Record):
    """A profile's part of the config. `digest` changes when `settings` do."""

    profile: str | None
    digest: str
    settings: dict[str, Any]


class Sent(Record):
    """Salted digests of what a launch was given. A variable's None means unset; `inputs` holds each value's length.

    `secret_inputs` names those of `inputs` that are secret.
    """

    salt: str
    argv: str | None
    argument_count: int
    cwd: str | None
    managed_env: dict[str, str]
    context_env: dict[str, str | None]
    inputs: dict[str, int]
    secret_inputs: dict[str, str] = {}

    def digest(self, text: str) -> str:
        return salted_digest(self.salt, text)


class Claim(File):
    """That a game is running, or may be, with all that is needed to find and stop it whatever the config says later.

    Attributes:
        source: Whether we `launched` it, `attached` by its port and token, or only found it (`external`).
        opens_url: We only asked a store to start it.
        launch: The core's record of what we started, by which all that it led to can be found.
        child: The process that we started, unless that only asked a store.
        found_by_name: The processes of our launch that had the game's name. No later one can be a store's answer.
        workload: The process that turned out to serve the bridge.
        unobserved_until: Nothing has been seen of the launch. From this time on a new start may replace it.
        reports_attention: None until the bridge has answered once.
    """

    game_id: str
    launch_id: str = Field(default_factory=new_id)
    created_at: float = Field(default_factory=time.time)
    source: Literal["launched", "attached", "external"]
    phase: Literal["starting", "active"]
    spawn_state: Literal["preflight", "spawning", "spawned"] = "spawned"
    operation: Operation | None = None
    last_action_result: dict[str, Any] | None = None
    opens_url: bool = False
    launch: dict[str, Any] | None = None
    child: Process | None = None
    found_by_name: list[Process] = []
    workload: Process | None = None
    adopted: bool = False
    unobserved_until: float | None = None
    endpoint: Endpoint | None = None
    reports_attention: bool | None = None
    profile: str | None = None
    inputs: list[str] = []
    config_revision: str | None = None
    context: Context | None = None
    hooks: Lifecycle = Field(default_factory=Lifecycle)
    process_name: str = ""
    sent: Sent | None = None
    delivery: dict[str, Any] | None = None

    @property
    def tracked(self) -> list[Process]:
        return list({process.pid: process for process in (self.workload, self.child) if process}.values())

    @property
    def bridge_seen(self) -> bool:
        return self.reports_attention is not None


class Lease(File):
    """Which server is using a game. `connected_at` is when it last vouched for a live link to it."""

    launch_id: str
    owner: Owner
    until: float
    connected_at: float | None = None


class Exit(File):
    """How the latest launch ended. `launch` is the claim's, for finding what the game left behind."""

    launch_id: str
    at: float = Field(default_factory=time.time)
    requested: bool
    exit_code: int | None
    output_tail: str
    launch: dict[str, Any] | None = None

    def as_json(self) -> dict[str, Any]:
        return {"exitCode": self.exit_code, "exitedAt": timestamp(self.at), "outputTail": self.output_tail}


class Failure(Record):
    code: str
    cause_class: str
    at: float = Field(default_factory=time.time)


class Tally(Record):
    """The track record of one context. `last_good` outlasts edits; `starts_by_inputs` is keyed by input names."""

    digest: str
    workload_starts: int = 0
    bridge_connects: int = 0
    deliveries_verified: int = 0
    clean_stops: int = 0
    consecutive_failures: int = 0
    last_success_at: float | None = None
    last_failure: Failure | None = None
    starts_by_inputs: dict[str, int] = {}
    last_good: dict[str, Any] | None = None


class History(File):
    """Keyed by profile, with "" for a game that has none."""

    profiles: dict[str, Tally] = {}
