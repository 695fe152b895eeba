from tests.support import eventually


async def lua(client, script, **arguments):
    return (await client.ok("tts_execute_lua", script=script, **arguments)).get("returnValue")


async def push(client, **arguments):
    return await client.ok("tts_push_scripts", {"listenAfterLoadMs": 0} | arguments)


def events(client, kind=None):
    return [event for event in client.runtime.game("tts").events.since(0)[0] if kind in (None, event["kind"])]


async def settle(client, game):
    """Wait until all that the game has said so far has been heard."""
    await client.ok("tts_status")
    mark = f"mark {len(events(client))}"
    game.say(7, guid=mark)
    await eventually(lambda: any(event.get("guid") == mark for event in events(client)))
    await client.ok("tts_status")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return str(folder)
