"""What the user says about opening checkpoints that are in no built-in format."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from goleague.selfplay.core.validation import check
from goleague.selfplay.networks.head_names import parse_heads


@dataclass(frozen=True)
class Loader:
    """The values of `--loader`, `--encoding` and `--heads`. It can be sent to a worker."""

    function: str | None = None
    """As `MODULE:FUNCTION`. Without one, only ONNX, TorchScript and torch.export files open."""
    encoding: str | None = None
    """A name, or `MODULE:FUNCTION`. Without one, `function` must return the encoding too."""
    heads: str | None = None
    """What the model's outputs mean. Without it, they must be unambiguous."""

    @classmethod
    def of(
        cls, loader: str | None = None, encoding: str | None = None, heads: str | None = None
    ) -> "Loader | None":
        """Check the three options. Return None if none of them is given."""
        for name, value in {"loader": loader, "encoding": encoding, "heads": heads}.items():
            check(name, value, str | None)
        if heads:
            parse_heads(heads)
        if not (loader or encoding or heads):
            return None
        return cls(loader or None, encoding or None, heads or None)

    @property
    def encoding_function(self) -> str | None:
        return self.encoding if self.encoding and ":" in self.encoding else None

    @property
    def sources(self) -> list[str]:
        """The modules and `.py` files that it names."""
        return [name.rpartition(":")[0] for name in (self.function, self.encoding_function) if name]

    @property
    def flags(self) -> list[str]:
        """The words of a command line that say the same."""
        values = {"loader": self.function, "encoding": self.encoding, "heads": self.heads}
        return [f"--{name}={value}" for name, value in values.items() if value]

    def with_sources(self, change: Callable[[str], str]) -> "Loader":
        """Return it with each of its `sources` changed."""

        def changed(name: str | None) -> str | None:
            source, _, function = (name or "").rpartition(":")
            return f"{change(source)}:{function}" if source else name

        return replace(self, function=changed(self.function), encoding=changed(self.encoding))
