"""Looking into running addons."""

from gamemcp_gmod.definitions.model import (
    CLIENT,
    LONGEST_TIMEOUT,
    REALMS,
    RUN_TIMEOUT,
    SERVER,
    WAIT,
    Definition,
    flag,
    integer,
    number,
    seconds,
    text,
)

_RECORDING = {
    "hook": text("The hook to sample in, such as Think."),
    "sample": text(
        "A Lua function body, run each time with a shared table `state` and the hook's arguments as `...`. "
        "What it returns is recorded; nil is skipped."
    ),
    "seconds": seconds("How long to record."),
    "init": text("Lua run once beforehand, to fill `state`."),
    "stop": text("Like sample: returning true ends the recording."),
    "interval": number("The least seconds between samples. Default 0.", 0),
    "max_samples": integer("The series is thinned evenly to this. Default 100.", 2, 500),
    "stats": flag("Add the min, max, sum and mean of all numeric samples."),
    "histogram": flag("Add how often each value came, for up to 100 values."),
}
_LINK = text("A name of your choosing that pairs a server recorder with the client's.")
_NAME_FILTER = text("Only names that contain this, in any case.")
_LIMIT = integer("Default 100.", 1, 500)

DEFINITIONS = (
    Definition(
        "debug_hooks",
        REALMS,
        "List the hooks in the $realm realm with the file and line of each. With no filter, counts them by event.",
        {
            "event": text("Only this event, such as Think."),
            "name": _NAME_FILTER,
            "include_source": flag("Default true."),
            "limit": _LIMIT,
        },
        "registered listeners handlers not firing conflict callbacks gettable attached subscribed overriding "
        "overwritten clash duplicate identifier think playerspawn playersay playerdeath addon called never triggering "
        "intercepting added",
        "debug",
        read_only=True,
    ),
    Definition(
        "gmod_timers",
        REALMS,
        "List the named timers in the $realm realm: delay, time and repetitions left, and the file and line of each. "
        "It knows those made since this addon loaded.",
        {"name": _NAME_FILTER, "limit": _LIMIT},
        "timer.Create scheduled repeating leak interval countdown cooldown ticking periodic recurring loop "
        "every seconds firing expired remaining paused active runaway duplicate payday forever timeleft cron",
        "debug",
        read_only=True,
    ),
    Definition(
        "gmod_net_receivers",
        REALMS,
        "List the net messages that the $realm realm handles, with the file and line of each handler and whether "
        "the server registered its name.",
        {"name": _NAME_FILTER, "limit": _LIMIT},
        "networking net.Receive unpooled AddNetworkString netmessage networkstring pooled packet send "
        "sendtoserver broadcast arriving listener callback channel unhandled clientside communication sync "
        "usermessage netcode strings dropped",
        "debug",
        read_only=True,
    ),
    Definition(
        "gmod_trace_net",
        REALMS,
        "Count the net messages that the $realm realm sends and receives for a while: name, count, size in bytes and "
        "senders, which are players or the file and line of net.Start. Choose it for spam or a missing message.",
        {"seconds": seconds("Default 3."), "name": _NAME_FILTER, "limit": integer("Default 50.", 1, 500)},
        "networking traffic bandwidth sniff monitor capture flood overflow reliable buffer kicked choke lag exploit "
        "sendtoserver broadcast packets netlog profiler arrive",
        "debug",
        asyncable=True,
        timeout=RUN_TIMEOUT,
    ),
    Definition(
        "gmod_profile_hooks",
        REALMS,
        "Time every hook in the $realm realm for a while and rank them by cost, in milliseconds. "
        "Choose it to find the addon behind lag.",
        {
            "seconds": seconds("Default 2."),
            "event": text("Only this event, such as Think."),
            "limit": integer("Default 25.", 1, 500),
        },
        "performance slow fps stutter profiler expensive cpu laggy choppy sluggish hitch spike framerate "
        "frametime tickrate tps bottleneck hog heavy optimize benchmark think culprit eating drops rubberbanding "
        "fprofiler perf",
        "debug",
        asyncable=True,
        timeout=RUN_TIMEOUT,
    ),
    Definition(
        "debug_record",
        REALMS,
        "Record a value each time a hook fires in the $realm realm, and get the series. The hook is removed "
        "afterwards. If the user must act out the problem, use debug_record_interactive_cl.",
        {**_RECORDING, "trigger": text("Lua run once as the recording starts, to cause what you want to see.")},
        "sample watch measure over time graph probe monitor track log plot chart trend timeline telemetry "
        "tick frame velocity speed jitter fluctuate spike drift oscillate average histogram trace history variable",
        "debug",
        required=("hook", "sample", "seconds"),
        requires="unsafe",
        asyncable=True,
        timeout=RUN_TIMEOUT,
    ),
    Definition(
        "debug_record_interactive",
        CLIENT,
        "Show the user a recorder for a problem that they must act out: they press Start, get a countdown, perform, "
        "then keep or retry the take. It returns at once; collect with debug_record_read_cl. To record the server "
        "too, first arm debug_record_interactive_sv with the same link_id; hook and sample are then optional.",
        {
            **_RECORDING,
            "link_id": _LINK,
            "title": text("The title of its dialogs."),
            "ready_text": text("What the user should do."),
            "countdown": number("Seconds before it records. Default 3.", 0, 30),
            "confirm": flag("Ask before and after. Default true; false starts now and keeps the take."),
            "hud": text("Like sample: text to show while recording. Default: the latest sample."),
            "flag": text("Like sample: a true value marks that moment in `flagged`."),
        },
        "reproduce repro manual user perform capture",
        "debug",
        required=("seconds",),
        requires="unsafe",
    ),
    Definition(
        "debug_record_interactive",
        SERVER,
        "Arm the server's half of an interactive recording. It starts when the user starts the recorder of "
        "debug_record_interactive_cl that has the same link_id. Collect with debug_record_read_sv.",
        {**_RECORDING, "link_id": _LINK},
        "reproduce repro paired prediction capture desync mismatch rubberbanding misprediction serverside "
        "clientside both sides simultaneous compare manual demonstrate perform glitch intermittent synchronized "
        "jitter",
        "debug",
        required=("hook", "sample", "seconds", "link_id"),
        requires="unsafe",
    ),
    Definition(
        "debug_record_read",
        CLIENT,
        "Collect an interactive recording, waiting for the user to finish. The status is ok, pending or cancelled. "
        "Pass handle or link_id.",
        {"handle": text("From debug_record_interactive_cl."), "link_id": _LINK, "wait": WAIT},
        "samples series take result retrieve fetch captured data measurements repro trace values playback "
        "outcome serverside desync",
        "debug",
        read_only=True,
        timeout=LONGEST_TIMEOUT,
    ),
    Definition(
        "debug_record_read",
        SERVER,
        "Collect the server's half of an interactive recording, waiting for the user to finish. "
        "The status is ok, pending or cancelled.",
        {"link_id": _LINK, "wait": WAIT},
        "samples series take result",
        "debug",
        required=("link_id",),
        read_only=True,
        timeout=LONGEST_TIMEOUT,
    ),
    Definition(
        "debug_clear",
        REALMS,
        "Remove every drawing and stop every recorder that the debug tools left in the $realm realm.",
        {},
        "clean up erase overlays markers wipe reset leftover clutter gizmos lines boxes probes watchers "
        "monitors tidy rid visualizations instrumentation teardown",
        "debug",
    ),
)
