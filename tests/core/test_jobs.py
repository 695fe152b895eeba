import anyio

from gamemcp import Game, Tool
from gamemcp._jobs import jobs
from tests.core.test_discovery import plugin_of
from tests.support import eventually, run_cli


async def in_background(client, tool, **arguments):
    return (await client.ok("games_call_tool", {"tool": tool, "arguments": arguments, "async": True}))["job_id"]


async def test_a_background_call_reports_progress_and_can_be_cancelled(serve):
    async with serve() as client:
        job = await in_background(client, "chess_think", seconds=50)
        running = await client.ok("job_collect", job_id=job, wait=0.05)
        assert (running["status"], running["progress"]["message"]) == ("running", "thinking")
        assert (await client.ok("job_cancel", job_id=job))["status"] == "cancelled"
        reply = await client.call("job_collect", job_id=job)
        assert (reply.value["code"], reply.events[0]["text"]) == ("cancelled", "interrupted")
        assert [item["status"] for item in (await client.ok("job_list"))["jobs"]] == ["cancelled"]


async def test_a_slow_call_becomes_a_job_unless_its_caller_asked_to_wait(serve):
    async with serve(settings={"job_after_seconds": 0.02}) as client:
        handed = await client.ok("chess_think", seconds=0.5)
        collect = handed["nextActions"][0]
        assert await client.ok(collect["tool"], collect["arguments"]) == {"move": "e4"}
        assert await client.ok("chess_think", seconds=0.2, wait=20) == {"move": "e4"}
        assert (await client.runtime.call("chess_think", {"seconds": 0.2})).value == {"move": "e4"}


async def test_a_deadline_ends_a_call_job_or_not(serve):
    async with serve() as client:
        call = {"tool": "chess_think", "arguments": {"seconds": 50}, "timeout": 0.05}
        assert (await client.fails("games_call_tool", call))["code"] == "timeout"
        job = (await client.ok("games_call_tool", {**call, "async": True}))["job_id"]
        assert (await client.fails("job_collect", job_id=job))["code"] == "timeout"


async def test_a_blocking_tool_holds_up_no_other(serve):
    async with serve() as client:
        job = await in_background(client, "chess_ponder", seconds=3)
        await client.ok("chess_echo", text="a")
        assert (await client.ok("job_collect", job_id=job, wait=0))["status"] == "running"


async def test_jobs_are_limited_and_expire(serve, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_RUNNING", 1)
    async with serve() as client:
        job = await in_background(client, "chess_think", seconds=50)
        assert (await client.fails("games_call_tool", {"tool": "echo", "async": True}))["code"] == "too_many_jobs"
        await client.ok("job_cancel", job_id=job)
        monkeypatch.setattr(jobs, "KEEP_SECONDS", -1)
        assert (await client.fails("job_collect", job_id=job))["code"] == "job_not_found"


async def test_old_results_give_way_to_large_new_ones(serve, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_FINISHED_BYTES", 100)
    async with serve() as client:
        started = []
        for text in ("a", "b" * 200):
            started.append(await in_background(client, "chess_echo", text=text))
            assert await client.ok("job_collect", job_id=started[-1]) == {"text": text}
        assert (await client.fails("job_collect", job_id=started[0]))["code"] == "job_not_found"
        assert await client.ok("job_collect", job_id=started[1]) == {"text": "b" * 200}


async def test_a_client_that_cancels_cancels_the_handler(serve):
    async with serve() as client:
        async with anyio.create_task_group() as group:

            async def on_progress(*_):
                group.cancel_scope.cancel()

            await client.mcp.call_tool("chess_think", {"seconds": 50}, progress_callback=on_progress)
        await eventually(lambda: client.runtime.game("chess").events.cursor)


async def test_a_plain_handler_can_start_a_job(serve):
    def begin(ctx):
        return ctx.start_job(lambda _job: "done", timeout=60).describe()

    async with serve(
        plugins={"slow": plugin_of([Game("slow", tools=[Tool("begin", "Starts a job.", begin)])])}
    ) as client:
        assert await client.ok("job_collect", job_id=(await client.ok("slow_begin"))["job_id"]) == "done"


async def test_only_a_wait_that_the_caller_gave_holds_a_call(serve):
    async def launch(wait: float = 180, map: str = ""):
        await anyio.sleep(0.5)
        return "up"

    slow = Game("slow", tools=[Tool("launch", "Waits.", launch, asked_wait=lambda arguments: arguments["wait"])])
    async with serve(plugins={"slow": plugin_of([slow])}, settings={"job_after_seconds": 0.01}) as client:
        assert (await client.ok("slow_launch", map="a"))["status"] == "running"
        assert await client.ok("slow_launch", wait=180) == "up"


def test_the_command_line_waits_for_jobs(home, installed):
    flags = ["--only", "chess", "async=true"]
    done = run_cli(home, "call", "games_call_tool", "tool=think", "arguments.seconds=0.2", *flags, env=installed)
    assert (done.returncode, done.stdout.strip()) == (0, '{"move":"e4"}')
    done = run_cli(
        home, "call", "games_call_tool", "tool=misbehave", 'arguments={"how":"refuse"}', *flags, env=installed
    )
    assert (done.returncode, "illegal_move" in done.stdout) == (1, True)
