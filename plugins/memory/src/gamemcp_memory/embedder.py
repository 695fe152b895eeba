"""Turns text into vectors with all-MiniLM-L6-v2, on the CPU."""

import hashlib
import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gamemcp_memory.model_files import ModelFiles, unavailable

Vectors = NDArray[np.float32]
# What sentence-transformers gives this model.
_MAX_TOKENS = 256


class Embedder:
    """`id` tells the vectors of one model file from those of another."""

    def __init__(self, files: ModelFiles) -> None:
        # ONNX Runtime reports to Microsoft unless told otherwise, and reads the variable when it is imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        try:
            import onnxruntime  # type: ignore[import-untyped, unused-ignore]
            import tokenizers
        except ImportError as error:
            raise unavailable(
                f"ONNX Runtime or its tokenizer cannot be imported ({error}). Install game-mcp-memory again; "
                "on Windows, install the Visual C++ runtime too."
            ) from None
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # The cores are the game's: take two at most, and none while idle.
        options.intra_op_num_threads = 2
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            tokenizer = tokenizers.Tokenizer.from_file(files.tokenizer)
            tokenizer.padding = None
            tokenizer.truncation = tokenizers.Truncation(max_length=_MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(files.network, options, providers=["CPUExecutionProvider"])
            self.embed("a first run shows that the two files fit each other")
        except Exception as error:  # Both libraries raise direct subclasses of Exception.
            raise unavailable(
                f"The model in {files.tokenizer.parent} does not load ({str(error)[:200]}). "
                "Delete that folder and fetch it again."
            ) from None
        with files.network.open("rb") as stream:
            self.id = hashlib.file_digest(stream, "sha256").hexdigest()[:16]

    def embed(self, text: str) -> Vectors:
        """The mean of the text's token vectors, at unit length."""
        return self.embed_all([text])[0]

    def embed_all(self, texts: Sequence[str]) -> list[Vectors]:
        """Texts of equal length share a run, which is much quicker for short ones and needs no padding."""
        tokens = [self._tokenizer.encode(text).ids for text in texts]
        found: dict[int, Vectors] = {}
        for length in set(map(len, tokens)):
            places = [place for place, row in enumerate(tokens) if len(row) == length]
            ids = np.array([tokens[place] for place in places], dtype=np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            means = self._session.run(None, inputs)[0].mean(axis=1, dtype=np.float32)
            found.update(zip(places, means / np.linalg.norm(means, axis=1, keepdims=True), strict=True))
        return [found[place] for place in range(len(texts))]


class VectorTable:
    """The passages' embeddings, in memory."""

    def __init__(self, rows: Sequence[tuple[int, bytes]]) -> None:
        self._ids = [chunk_id for chunk_id, _ in rows]
        self._places = {chunk_id: place for place, chunk_id in enumerate(self._ids)}
        self._values = np.frombuffer(b"".join(vector for _, vector in rows), dtype=np.float32)

    def similarities(self, query: Vectors, count: int, also: Sequence[int]) -> dict[int, float]:
        """The cosine similarity of the `count` nearest passages, and of those in `also`."""
        if not self._ids:
            return {}
        # Unlike a matrix product, this wakes no pool of threads that would go on spinning.
        cosines = np.vecdot(self._values.reshape(len(self._ids), -1), query)
        count = min(count, len(cosines))
        places = np.argpartition(cosines, -count)[-count:].tolist()
        places += [self._places[chunk_id] for chunk_id in also if chunk_id in self._places]
        return {self._ids[place]: float(cosines[place]) for place in places}
