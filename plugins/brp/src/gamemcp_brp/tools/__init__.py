"""The fixed tools, the most used first."""

from gamemcp_brp.tools import changing, playing, reading

TOOLS = (
    reading.query,
    reading.get,
    changing.set_value,
    playing.screenshot,
    playing.send_input,
    playing.watch,
    reading.types,
    reading.tree,
    changing.spawn,
    changing.insert,
    changing.remove,
    changing.despawn,
    changing.reparent,
    changing.send,
)
