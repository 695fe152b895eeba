"""Every tool, the most useful first. Handlers import what does the work, so that declaring them stays cheap."""

from gamemcp_tts.tools import changing, link, looking, save_files, scripts

TOOLS = (
    link.tts_status,
    link.tts_execute_lua,
    looking.tts_list_objects,
    scripts.tts_read_script,
    scripts.tts_push_scripts,
    link.tts_send_custom_message,
    looking.tts_inspect_object,
    scripts.tts_search_scripts,
    scripts.tts_list_scripts,
    scripts.tts_preview_push,
    scripts.tts_pull_scripts,
    save_files.tts_save_summary,
    looking.tts_find_objects,
    looking.tts_list_players,
    looking.tts_list_zones,
    changing.tts_spawn_object,
    changing.tts_move_object,
    changing.tts_destroy_object,
    changing.tts_deal,
    changing.tts_shuffle,
    save_files.tts_save_find,
    save_files.tts_save_inspect,
    save_files.tts_save_search_scripts,
    save_files.tts_list_saves,
    link.tts_release_port,
)
