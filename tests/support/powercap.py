"""Mock files in the layout of Linux's /sys/class/powercap."""

ZONES = {
    "intel-rapl:0": "package-0",
    "intel-rapl:0:0": "core",
    "intel-rapl:0:1": "dram",
    "intel-rapl:1": "package-1",
    "intel-rapl:2": "psys",
    "intel-rapl-mmio:0": "package-0",
}
"""Three of them are distinct parts of the machine."""
_RANGE = 1000 * 10**6


def write_zones(folder, joules):
    """Each zone has counted this many joules, and wraps around at 1,000."""
    (folder / "intel-rapl").mkdir(parents=True, exist_ok=True)
    for zone, name in ZONES.items():
        (folder / zone).mkdir(exist_ok=True)
        energy = round(joules * 10**6) % _RANGE
        for file, value in (
            ("name", name),
            ("max_energy_range_uj", _RANGE - 1),
            ("energy_uj", energy),
        ):
            (folder / "new").write_text(f"{value}\n")
            (folder / "new").replace(folder / zone / file)
