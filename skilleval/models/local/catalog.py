"""Pin the embedded models. This is quick to import, and is all that a cached run needs."""

from msgspec import Struct

# This is part of the cache key. Change it with anything that can change a token.
RUNTIME = "onnxruntime-int8-1"
CONTEXT = 8192
DEFAULT_MAX_TOKENS = 256


class Checkpoint(Struct, frozen=True):
    repository: str
    revision: str
    weights_sha256: str
    megabytes: int

    @property
    def name(self) -> str:
        return self.repository.split("/")[1]

    @property
    def version(self) -> str:
        return f"{self.name}@{self.revision[:7]}"


CHECKPOINTS = {
    "local": Checkpoint(
        "HuggingFaceTB/SmolLM2-360M-Instruct",
        "a10cc1512eabd3dde888204e902eca88bddb4951",
        "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e",
        724,
    ),
    "local:135m": Checkpoint(
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "12fd25f77366fa6b3b4b768ec3050bf629380bac",
        "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
        269,
    ),
}
