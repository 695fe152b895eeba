"""The `[memory]` table of config.toml."""

from typing import Literal

from pydantic import ConfigDict, Field, SecretStr

from gamemcp import Settings, UserPath


class MemorySettings(Settings):
    model_config = ConfigDict(defer_build=True)

    workspace: UserPath | None = Field(None, description="The folder of the notes. By default game-mcp's workspace.")
    embeddings: bool = Field(True, description="Search by meaning too. If false, no model is downloaded or loaded.")
    model_dir: UserPath | None = Field(
        None, description="A folder with all-MiniLM-L6-v2 (tokenizer.json and model.onnx), used instead of a download."
    )
    embedding_wait_seconds: float = Field(
        20, ge=0, le=600, description="How long a search waits for the model and for new notes to be embedded."
    )
    fetch_max_bytes: int = Field(10_000, ge=100, description="How much text one web_fetch returns.")
    fetch_hosts: list[str] | None = Field(None, description="If set, web_fetch reads only these: HOST or HOST:PORT.")
    web_timeout_seconds: float = Field(30, gt=0, le=300, description="The time limit of web_fetch and web_search.")
    search_provider: Literal["none", "searxng", "brave", "tavily", "perplexity"] = Field(
        "none", description="The service behind web_search."
    )
    searxng_url: str | None = Field(None, description="The address of a SearXNG instance.")
    search_api_key: SecretStr | None = Field(None, description="The key for Brave, Tavily or Perplexity.")
    search_endpoint: str | None = Field(
        None, description="Replaces the address of Brave's, Tavily's or Perplexity's API."
    )
    search_options: dict[str, bool | int | str] = Field(
        default_factory=dict, description="More parameters for the provider, by its own names, such as language."
    )
