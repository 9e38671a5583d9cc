"""The network files of other chess programs."""

from goleague.selfplay.core.network_format import NetworkFormat

NETWORK_FORMATS: tuple[NetworkFormat, ...] = ()
