"""Resolve the pins with the extras, for each platform and Python that `pyproject.toml` claims.

Nothing is installed. Only wheels count, since users should need no compiler.
"""

import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

PLATFORMS = ("x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "aarch64-apple-darwin")
CUDA_EXTRAS = ("cuda", "cuda12")  # An install has one or the other.
UNPORTABLE_EXTRAS = ("shogi-peers",)  # Tests that need these are skipped without them.
OLDEST_MACOS = "14.0"


def failure(python: str, platform: str, extras: list[str]) -> str:
    """What uv says if it finds no solution."""
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--quiet"]
    command += ["--constraints=constraints.txt", "--only-binary=:all:"]
    command += [f"--python-version={python}", f"--python-platform={platform}"]
    command += [f"--extra={extra}" for extra in extras]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    return (
        f"Python {python}, {platform}, extras {extras}:\n{done.stderr}" if done.returncode else ""
    )


def main() -> None:
    project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
    pythons = [line.split()[-1] for line in project["classifiers"] if ":: Python :: 3." in line]
    others = sorted(project["optional-dependencies"].keys() - {*CUDA_EXTRAS, *UNPORTABLE_EXTRAS})
    cases = list(product(pythons, PLATFORMS, ([*others, cuda] for cuda in CUDA_EXTRAS)))
    with ThreadPoolExecutor(4) as threads:
        failures = list(filter(None, threads.map(lambda case: failure(*case), cases)))
    print(f"{len(cases) - len(failures)} of {len(cases)} installs resolve.")
    sys.exit("\n".join(failures) or 0)


if __name__ == "__main__":
    main()
