"""Undo and redo."""

from gamemcp_bevy.shared.tools import EngineTool, NoArguments

UNDO = EngineTool(
    "gen_undo",
    NoArguments,
    "Revert the last call that changed the 3D world; a batch is one step. The last 1,000 steps are kept.",
    group="scene",
    keywords="back mistake oops whoops rollback ctrl cancel nevermind accidentally previous reverse restore "
    "undelete regret wrong rewind messed ruined scratch unmake",
)

REDO = EngineTool(
    "gen_redo",
    NoArguments,
    "Apply again what gen_undo last reverted. Any new edit of the 3D world discards what could be redone.",
    group="scene",
)

UNDO_INFO = EngineTool(
    "gen_undo_info",
    NoArguments,
    "How many steps of the 3D world can be undone and redone, and what the next ten of each are.",
    group="scene",
    read_only=True,
    keywords="history edits log stack timeline recent changes changelog actions operations previous earlier "
    "trail depth far rollback remaining available did",
)
