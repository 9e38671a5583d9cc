"""What the user says about opening checkpoints that are in no built-in format."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from goleague.selfplay.core.validation import check
from goleague.selfplay.networks.head_names import parse_heads
from goleague.selfplay.networks.live_modules import Skeletons, current_skeletons
from goleague.selfplay.networks.pickled import PickledFunction

UserFunction: TypeAlias = str | Callable[..., Any]
"""A name, or the function itself."""


@dataclass(frozen=True)
class Loader:
    """The values of `--loader`, `--encoding` and `--heads`. It can be sent to a worker."""

    function: str | None = None
    """As `MODULE:FUNCTION`. Without one, only ONNX, TorchScript and torch.export files open."""
    encoding: str | None = None
    """A name, or `MODULE:FUNCTION`. Without one, `function` must return the encoding too."""
    heads: str | None = None
    """What the model's outputs mean. Without it, they must be unambiguous."""
    skeletons: Skeletons = ()
    """The code of any live modules, by the name of the file that has the weights."""

    @classmethod
    def of(
        cls,
        loader: UserFunction | None = None,
        encoding: UserFunction | None = None,
        heads: str | None = None,
    ) -> "Loader | None":
        """Check the three options. Return None if there is nothing to say."""
        if callable(loader):
            loader = PickledFunction.of(loader, "loader")
        if callable(encoding):
            encoding = PickledFunction.of(encoding, "encoding")
        for name, value in {"loader": loader, "encoding": encoding, "heads": heads}.items():
            check(name, value, str | None)
        if heads:
            parse_heads(heads)
        loaded = cls(loader or None, encoding or None, heads or None, current_skeletons.get())
        return None if loaded == cls() else loaded.with_sources(os.path.expanduser)

    @property
    def encoding_function(self) -> str | None:
        return self.encoding if self.encoding and ":" in self.encoding else None

    @property
    def sources(self) -> list[str]:
        """The modules and `.py` files that a worker may have to import."""
        found = {source for _, skeleton in self.skeletons for source in skeleton.sources}
        for name in filter(None, (self.function, self.encoding_function)):
            found |= (
                name.pickled.sources
                if isinstance(name, PickledFunction)
                else {name.rpartition(":")[0]}
            )
        return sorted(found - {"__main__"})

    @property
    def flags(self) -> list[str]:
        """The words of a command line that say the same."""
        values = {"loader": self.function, "encoding": self.encoding, "heads": self.heads}
        return [f"--{name}={value}" for name, value in values.items() if value]

    def with_sources(self, change: Callable[[str], str]) -> "Loader":
        """Return it with another MODULE in each `MODULE:FUNCTION` that is only a name."""

        def changed(name: str | None) -> str | None:
            source, _, function = (name or "").rpartition(":")
            is_named = source and not isinstance(name, PickledFunction)
            return f"{change(source)}:{function}" if is_named else name

        return replace(self, function=changed(self.function), encoding=changed(self.encoding))
