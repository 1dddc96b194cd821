"""The fits of fine-tuned encoders that a study keeps: their checkpoints, results and weights."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from pilah.execution.tasks import KeptFit
from pilah.search.storage.array_files import ArrayFiles


@dataclass(frozen=True)
class FitStore:
    """Holds one `KeptFit` for each trial and split, in a file of its own."""

    files: ArrayFiles

    def save(self, number: int, split: str, fit: KeptFit) -> None:
        self.files.write(f"fits/{number}-{split}", **vars(fit))

    def read(self, number: int, split: str, weights: bool) -> KeptFit | None:
        """Unless its `weights` are asked for, which are bulky, the fit comes without them."""
        stored = self.files.read(f"fits/{number}-{split}", () if weights else ("weights",))
        if stored is None:
            return None
        return KeptFit(
            stored["weights"].tobytes() if weights else b"",
            str(stored["revision"]) if "revision" in stored else None,
            str(stored["digest"]),
            int(stored["rows_seen"]),
            float(stored["seconds"]),
            stored.get("scores"),
            int(stored.get("averaged", 1)),
        )

    def drop_weights(self, number: int, split: str) -> None:
        if (fit := self.read(number, split, weights=False)) is not None:
            self.save(number, split, replace(fit, weights=b""))

    def forget(self, numbers: Collection[int]) -> None:
        """Remove all that is kept of these trials."""
        unwanted = set(map(str, numbers))
        self.files.remove("fits", lambda name: name.partition("-")[0] in unwanted)
