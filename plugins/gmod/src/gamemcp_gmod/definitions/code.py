"""Lua, the console, hooks and the game's own jobs."""

from gamemcp_gmod.definitions.model import (
    LONGEST_TIMEOUT,
    REALMS,
    RUN_TIMEOUT,
    SERVER,
    WAIT,
    Definition,
    array,
    flag,
    integer,
    number,
    seconds,
    text,
)

DEFINITIONS = (
    Definition(
        "lua_run",
        REALMS,
        "Run Lua in the $realm realm and get what it returns and prints. Prefer a structured tool where one fits. "
        "To watch an effect unfold, add wait_seconds or wait_until, and read the outcome with capture.",
        {
            "code": text("Lua source. Use `return` to get values back."),
            "wait_seconds": seconds("Wait this long after the code. With wait_until, the most to wait."),
            "wait_until": text("A Lua expression, tried every frame until it is true."),
            "capture": text("A Lua expression whose value after the wait becomes the result."),
        },
        "execute eval script glua snippet evaluate serverside oneliner expression function call global table "
        "variable printtable dump test try quick repl luarun paste chunk query poke arbitrary",
        "code",
        required=("code",),
        requires="unsafe",
        asyncable=True,
        timeout=RUN_TIMEOUT,
        verdict=("result",),
    ),
    Definition(
        "player_lua_run",
        SERVER,
        "Run Lua on one connected player's client and get what it returns and prints. Choose it for a player who "
        "has not opted in to _cl tools; lua_run_cl does more. Bots have no client. "
        "With no selector it picks the host, or the only human.",
        {
            "code": text("Lua source. Use `return` to get values back."),
            "name": text("The player's name, or a part that only one name has."),
            "userid": integer("The player's user id."),
            "entindex": integer("The player's entity index."),
            "steamid": text("The player's SteamID or SteamID64."),
        },
        "remote client multiplayer sendlua execute friend clientside guest buddy someone else another "
        "specific machine computer their joined peer localplayer steamid desync side teammate",
        "code",
        required=("code",),
        requires="unsafe",
        asyncable=True,
        timeout=15,
        verdict=("result",),
    ),
    Definition(
        "gmod_check_lua",
        REALMS,
        "Check Lua for syntax errors with the game's own compiler in the $realm realm, without running it. "
        "Gives the line of the first error. Pass code or path.",
        {"code": text("Lua source."), "path": text("A mounted file, as include() takes it: autorun/my_addon.lua.")},
        "lint compile parse validate typo malformed unexpected symbol expected eof bracket parenthesis "
        "unclosed missing end comma quote proofread verify sanity glua glualint dry mistake",
        "code",
        read_only=True,
        verdict=("valid",),
    ),
    Definition(
        "reload_file",
        REALMS,
        "Run one mounted Lua file again in the $realm realm, or the weapon, entity or tool around it. "
        "gmod_reload also finds the realms and gives the errors. The game's own libraries need mcp_allow_unsafe.",
        {
            "path": text("Relative to lua/, as include() takes it: autorun/server/my_addon.lua."),
            "ent_class": text("A scripted entity class to bind ENT to. Its spawned instances are updated too."),
            "force_compile": flag(
                "Compile the source afresh, in case the engine holds a stale copy. A client always does."
            ),
        },
        "hot reload refresh include apply edit change script hotload hotreload rerun reexecute openscript "
        "saved stale old outdated picked updated modified tweak swep sent autorun live effect reinclude serverside",
        "code",
        required=("path",),
    ),
    Definition(
        "gmod_run_tests",
        REALMS,
        "Run GLuaTest suites in the $realm realm, and get each case with its status, file, line and reason, failures "
        "first. GLuaTest must be installed. Reload the code under test first; test files are read afresh.",
        {
            "addon": text("Only this addon's, or this folder of lua/tests."),
            "filter": text("Only cases whose name, group or file name contains this, in any case."),
            "seconds": number("The most to wait. Default 30. Over 55 needs async.", 0.05, 1800),
            "limit": integer("The most cases to list. Default 100.", 1, 2000),
        },
        "unit test suite spec regression assert expect failing passing green red ci tdd verify gluatest automated "
        "cases broke anything still works after refactor",
        "code",
        asyncable=True,
        timeout=LONGEST_TIMEOUT,
        verdict=("all_passed",),
    ),
    Definition(
        "console_cmd",
        REALMS,
        "Run a console command in the $realm realm. It runs on a later frame: read its output with engine_log. "
        "The engine blocks some commands, such as quit and sv_cheats.",
        {"command": text("The command line.")},
        "concommand rcon execute type enter terminal ulx ulib sam admin ban kick say exec cfg cleanup fire "
        "runconsolecommand tilde serverside",
        "console",
        required=("command",),
        requires="unsafe",
    ),
    Definition(
        "console_read",
        REALMS,
        "Read the last 200 prints and Lua errors that happened outside tool calls in the $realm realm: "
        "in hooks, timers and other addons.",
        {
            "since": integer("The cursor of an earlier answer, for newer events only.", 0),
            "limit": integer("Keep only this many of the newest.", 1),
        },
        "output log messages print background msg msgc msgn printtable debug spam tail recent lines stdout "
        "chatter said serverside spew text statements errornohalt",
        "console",
        read_only=True,
    ),
    Definition(
        "cvar_state",
        REALMS,
        "Read console variables in the $realm realm: value, default, flags, help and bounds. Pass name or names. "
        "The values of passwords and keys are left out.",
        {"name": text("One variable."), "names": array("Several variables.", {"type": "string"}, 1000)},
        "convar setting get option config current query lookup check enabled disabled limit maxprops sbox "
        "cheats alltalk getconvar replicated archived min max toggle inspect",
        "console",
        read_only=True,
    ),
    Definition(
        "cvar_set",
        REALMS,
        "Set a console variable in the $realm realm, wait for it to settle, and report whether it took.",
        {
            "name": text("The variable."),
            "value": {"type": ["string", "number", "boolean"], "description": "Its value."},
        },
        "convar setting change option config enable disable toggle turn raise lower increase limit maxprops "
        "sbox alltalk friendlyfire godmode noclip tweak adjust airaccelerate friction configure",
        "console",
        required=("name", "value"),
        requires="unsafe",
        verdict=("took",),
    ),
    Definition(
        "hook_call",
        REALMS,
        "Fire a hook in the $realm realm and see what it returns. With per_handler, find which addon vetoes an action.",
        {
            "name": text("The hook, such as PlayerSpawnProp."),
            "args": array(
                'Its arguments: scalars, null, {"entindex":N}, {"vector":[x,y,z]} or {"angle":[p,y,r]}.',
                {"type": ["string", "number", "boolean", "object", "null"]},
                64,
            ),
            "gamemode": flag("Also run the gamemode's method. Default true. per_handler never runs it."),
            "per_handler": flag("Call every handler, even after one has returned, and report each."),
        },
        "trigger event simulate blocked denied hook.Run emulate fake pretend invoke dispatch manually "
        "prevents forbids disallowed refused culprit permission protection cantool physgunpickup playerspawnprop "
        "playersay playerdeath canproperty cppi",
        "debug",
        required=("name",),
        requires="unsafe",
        verdict=("returned", "vetoed_by"),
    ),
    Definition(
        "job_collect",
        REALMS,
        "Get the result of a $realm call made with async, waiting for it if need be. A result is given once, "
        "and kept for 300 s.",
        {"job_id": text("From the async call."), "wait": WAIT},
        "background await fetch outcome finished done retrieve poll",
        "jobs",
        required=("job_id",),
        read_only=True,
        timeout=LONGEST_TIMEOUT,
    ),
    Definition(
        "job_cancel",
        REALMS,
        "Stop a $realm call made with async, and undo its hooks. Pass job_id or all.",
        {"job_id": text("From the async call."), "all": flag("Every running job in this realm.")},
        "background abort kill interrupt halt terminate",
        "jobs",
    ),
    Definition(
        "job_list",
        REALMS,
        "List the $realm calls made with async: their status and whether a result is waiting.",
        {"job_id": text("Only this job.")},
        "background running pending queue active ongoing tasks",
        "jobs",
        read_only=True,
    ),
)
