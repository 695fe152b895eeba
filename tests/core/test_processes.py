import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import textwrap

import anyio
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gamemcp import processes
from gamemcp.processes import Launch, Process
from gamemcp.processes._keeper import LOG_BYTES, Masker

# Not a virtual environment's, which on Windows is two processes.
PYTHON = getattr(sys, "_base_executable", sys.executable)
SLEEPER = "import os, time; print('pid', os.getpid(), flush=True); time.sleep(300)"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals or permissions")
windows_only = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows consoles or jobs")


def python(code):
    return [PYTHON, "-S", "-c", textwrap.dedent(code)]


@pytest.fixture
def log(tmp_path):
    return tmp_path / "le jeu é.log"


@pytest.fixture
def launch(log):
    launches = []

    def start(code, **options):
        launches.append(processes.launch(python(code), **{"log": log} | options))
        return launches[-1]

    yield start
    for each in launches:
        for process in each.processes():
            process.kill()


async def until(condition):
    with anyio.fail_after(60):
        while not (value := condition()):
            await anyio.sleep(0.02)
    return value


async def printed_process(log):
    return Process.of(int((await until(lambda: re.search(rb"pid (\d+)\s", log.read_bytes())))[1]))


def restored(launch):
    return Launch.from_json(json.loads(json.dumps(launch.as_json())))


@pytest.mark.skipif(sys.platform == "win32", reason="copies a POSIX program")
async def test_a_process_is_launched_found_and_ended_but_never_by_a_reused_pid(tmp_path):
    program = shutil.copy(shutil.which("sleep"), tmp_path / f"game {secrets.token_hex(8)}")
    child = processes.launch([program, "60"])
    try:
        (process,) = processes.find([program.name])
        assert (process.pid, process.command_line()[1:]) == (child.pid, ["60"])
        earlier = processes.Process(child.pid, process.started - 60)
        earlier.kill()
        assert (earlier.alive(), await process.wait(0.1)) == (False, False)
        process.terminate()
        assert await process.wait(30)
    finally:
        child.kill()


@pytest.mark.parametrize("copied", [False, True], ids=["our environment", "a copy of it"])
def test_a_child_does_not_inherit_our_variables(launch, log, monkeypatch, copied):
    monkeypatch.setenv("GAMEMCP_MEMORY_API_KEY", "ours")
    monkeypatch.setenv("OTHER", "kept")
    env = dict(os.environ, GAMEMCP_GIVEN="given") if copied else None
    code = "import os; print(*map(os.getenv, ['GAMEMCP_MEMORY_API_KEY', 'OTHER', 'GAMEMCP_GIVEN']))"
    assert launch(code, env=env).wait(60) == 0
    assert processes.log_tail(log) == f"None kept {'given' if copied else None}"


def test_a_program_that_cannot_start_raises_the_systems_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        processes.launch([tmp_path / "missing"])
    with pytest.raises(OSError, match="not valid"):
        processes.launch([PYTHON, "a\0b"])


def test_secrets_never_reach_the_disk(launch, log):
    code = r"""
        import json, os, time
        os.write(1, "\x1b[31mpassword hün".encode())
        time.sleep(0.1)
        os.write(2, ("ter2\x1b[0m\r\n" + json.dumps("hünter2") + "\nhün").encode())
    """
    launch(code, secrets=["hünter2", "", "s"]).wait(60)
    assert b"ter2" not in log.read_bytes()
    assert processes.log_tail(log) == 'password [hidden]\n"[hidden]"\nhün'


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.text("ab", min_size=1, max_size=4), max_size=3), st.lists(st.text("abc", min_size=1, max_size=5)))
def test_masking_is_the_same_however_the_output_is_divided(values, chunks):
    def masked(parts):
        masker = Masker(dict.fromkeys(values, "***"))
        return b"".join(masker.mask(part.encode()) for part in [*parts, ""])

    assert masked(chunks) == masked(["".join(chunks)])
    assert not any(value.encode() in masked(chunks) for value in values)


@posix_only
def test_a_log_is_private_even_if_it_was_not(launch, log):
    log.write_text("before\n")
    log.chmod(0o644)
    launch("print('after')").wait(60)
    assert (log.stat().st_mode & 0o777, processes.log_tail(log)) == (0o600, "before\nafter")


async def test_the_log_is_capped_and_the_exit_noted_after_the_server_has_gone(tmp_path, log):
    game = f"""
        import os, sys, time
        while not os.path.exists({str(tmp_path / "go")!r}):
            time.sleep(0.02)
        for _ in range(200):
            print("x" * 100_000)
        print("the end")
        sys.exit(7)
    """
    server = f"""
        import json, pathlib
        from gamemcp import processes
        print(json.dumps(processes.launch({python(game)!r}, log=pathlib.Path({str(log)!r})).as_json()))
    """
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(server)], capture_output=True, check=True)
    record = Launch.from_json(json.loads(done.stdout))
    assert record.exit_code() is None
    (tmp_path / "go").touch()
    assert await until(record.exit_code) == 7
    assert processes.log_tail(log, 1) == "the end"
    assert 0 < max(path.stat().st_size for path in tmp_path.iterdir()) <= LOG_BYTES


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")  # noqa: PTH110
def test_a_full_disk_does_not_hold_the_game_up(launch, log):
    log.symlink_to("/dev/full")
    assert launch("print('x' * 1_000_000)").wait(60) == 0


@posix_only
async def test_the_game_outlives_its_keeper(launch, log):
    started = launch(SLEEPER)
    game = await printed_process(log)
    keeper = Process.of(psutil.Process(game.pid).ppid())
    keeper.terminate()
    assert not await keeper.wait(0.1)
    keeper.kill()
    assert await keeper.wait(60)
    assert [entry["pid"] for entry in (await restored(started).end()).ended] == [game.pid]


WRAPPERS = {
    "waits": "subprocess.run(game)",
    "exits": "subprocess.Popen(game, stdout=1)",
    "detaches": "subprocess.Popen(game, stdout=1, start_new_session=True)",
    "clears the environment": "subprocess.Popen(game, stdout=1, env={})",
    "detaches and clears the environment": "subprocess.Popen(game, stdout=1, env={}, start_new_session=True)",
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
async def test_ending_a_launch_ends_all_that_it_led_to_and_nothing_else(launch, log, tmp_path, wrapper):
    if "clears" in wrapper and sys.platform != "linux" and (sys.platform, wrapper[0]) != ("darwin", "c"):
        pytest.skip("this system keeps no trace of where such a process came from")
    other = launch(SLEEPER, log=tmp_path / "other.log")
    started = launch(f"import subprocess; game = {python(SLEEPER)!r}; {WRAPPERS[wrapper]}")
    game = await printed_process(log)
    expected = [{"pid": game.pid, "name": game.name()}]
    if wrapper == "waits":
        expected.insert(0, {"pid": started.pid, "name": game.name()})
    else:
        assert started.wait(60) == 0
    ending = await restored(started).end(force=True, seconds=60)
    assert (ending.ended, ending.remaining, game.alive()) == (expected, [], False)
    assert other.process.alive()


async def test_a_launcher_that_passes_the_environment_on_is_followed(launch, log):
    started = launch("import json, os; print(json.dumps(dict(os.environ)))")
    started.wait(60)
    # This test plays the launcher, which was running already.
    with subprocess.Popen(python(SLEEPER), env=json.loads(log.read_bytes()), stdout=subprocess.PIPE) as game:
        game.stdout.readline()
        ending = await started.end(force=True, seconds=60)
        game.kill()
    assert [entry["pid"] for entry in ending.ended] == [game.pid]


async def test_an_adopted_process_is_ended_and_a_spared_one_is_not(launch):
    started, stranger = launch(SLEEPER), launch(SLEEPER)
    started.adopt(stranger.process)
    ending = await restored(started).end(force=True, seconds=60, only=lambda process: process != started.process)
    assert [entry["pid"] for entry in ending.ended] == [stranger.pid]
    assert started.process.alive()


def test_a_launch_whose_record_was_never_stored_is_found_by_its_log(launch, log):
    assert Launch.latest(log) is None
    started = launch(SLEEPER)
    assert Launch.latest(log).processes() == [started.process]


async def test_a_record_whose_pids_were_given_out_again_ends_nothing(launch):
    other = launch(SLEEPER)
    record = other.as_json() | {"id": secrets.token_hex(16)}
    for part in ("keeper", "process"):
        record[part][1] -= 3600
    assert (await Launch.from_json(record).end(force=True)).ended == []
    assert other.process.alive()


@posix_only
async def test_a_game_that_will_not_quit_is_named_and_not_forced(launch, log):
    started = launch(f"import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN); {SLEEPER}")
    game = await printed_process(log)
    ending = await started.end(seconds=0.1)
    assert (ending.ended, ending.remaining) == ([], [{"pid": game.pid, "name": game.name()}])
    assert (await processes.end([game], force=True, seconds=60)).ended == ending.remaining


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands orphans to the keeper")
async def test_the_exit_code_is_the_games_when_its_wrapper_has_left(launch):
    game = python("import os, time\nwhile os.getppid() == int(os.environ['WRAPPER']): time.sleep(0.02)\nos._exit(9)")
    started = launch(f"import os, subprocess; os.environ['WRAPPER'] = str(os.getpid()); subprocess.Popen({game!r})")
    assert (await until(restored(started).exit_code), started.returncode) == (9, 0)


@pytest.mark.parametrize("record", [None, [], {}, {"version": 2}, {"version": 1, "id": 5}])
def test_anything_but_a_record_is_refused(record):
    with pytest.raises(ValueError, match="record"):
        Launch.from_json(record)


# It says that it was asked, which a forced end would not let it do.
POLITE = """
import os, signal, time
signal.signal(signal.SIGINT if os.name == "nt" else signal.SIGTERM, lambda *_: (os.write(1, b"saved"), os._exit(0)))
print("pid", os.getpid(), flush=True)
time.sleep(300)
"""


@pytest.mark.parametrize("wrapper", [None, "waits", "exits"])
async def test_a_game_with_no_window_is_asked_to_quit(launch, log, wrapper):
    started = launch(f"import subprocess; game = {python(POLITE)!r}; {WRAPPERS[wrapper]}" if wrapper else POLITE)
    game = await printed_process(log)
    if wrapper:
        assert (await restored(started).end(seconds=60)).remaining == []
    else:
        game.terminate()
    await until(lambda: b"saved" in log.read_bytes())
    assert await game.wait(60)


@windows_only
async def test_ctrl_c_is_not_pressed_in_a_console_that_others_use(launch, log):
    shell = launch(f"import subprocess; subprocess.run({python(POLITE)!r})")
    game = await printed_process(log)
    with pytest.raises(OSError, match="other programs"):
        game.terminate()
    assert "other programs" in (await processes.end([game])).refusals[0]
    assert (game.alive(), shell.process.alive()) == (True, True)


SERVER_THAT_LAUNCHES = """
import json, pathlib, sys
from gamemcp import processes
if sys.argv[2] == "no other parent":
    from gamemcp.processes import _windows_jobs
    _windows_jobs.parents_outside_jobs = list
launch = processes.launch(json.loads(sys.stdin.readline()), log=pathlib.Path(sys.argv[1]))
print(json.dumps(launch.as_json()), flush=True)
sys.stdin.readline()
"""


@windows_only
@pytest.mark.parametrize("case", ["breakaway", "no breakaway", "no other parent"])
async def test_a_game_outlives_the_clients_job_or_we_say_that_it_will_not(log, case):
    import win32api
    import win32con
    import win32job

    job = win32job.CreateJobObject(None, "")
    limits = win32job.QueryInformationJobObject(job, win32job.JobObjectExtendedLimitInformation)
    limits["BasicLimitInformation"]["LimitFlags"] = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | (
        win32job.JOB_OBJECT_LIMIT_BREAKAWAY_OK if case == "breakaway" else 0
    )
    win32job.SetInformationJobObject(job, win32job.JobObjectExtendedLimitInformation, limits)
    command, env = [PYTHON, "-c", SERVER_THAT_LAUNCHES, log, case], os.environ | {"PYTHONPATH": ";".join(sys.path)}
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        win32job.AssignProcessToJobObject(job, win32api.OpenProcess(win32con.PROCESS_ALL_ACCESS, False, server.pid))
        server.stdin.write(json.dumps(python(SLEEPER)).encode() + b"\n")
        server.stdin.flush()
        started = Launch.from_json(json.loads(server.stdout.readline()))
        game = await printed_process(log)
        win32job.TerminateJobObject(job, 1)
    try:
        assert started.survives_client == (case != "no other parent")
        assert await game.wait(1 if started.survives_client else 60) != started.survives_client
    finally:
        await started.end(force=True)
