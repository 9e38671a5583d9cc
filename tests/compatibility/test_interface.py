"""Flags, JSON keys and public names may be added, but never removed or changed."""

import pytest
from compatibility.interface import COMMAND_LINES, flags, json_keys, python_names, stored


@pytest.mark.parametrize(("file", "describe"), [("flags", flags), ("python_names", python_names)])
def test_every_call_that_worked_still_works(file, describe):
    current = describe()
    for name, parameters in stored(file).items():
        assert {key: current[name].get(key) for key in parameters} == parameters, name
        added = current[name].keys() - parameters.keys()
        assert not [key for key in added if "required" in current[name][key]], name


@pytest.mark.usefixtures("stored_files")
@pytest.mark.parametrize("line", COMMAND_LINES)
def test_a_command_prints_every_key_that_it_printed(line):
    assert set(stored("json_keys")[line]) <= set(json_keys(line))


def test_the_keys_of_every_command_with_json_are_stored():
    commands = {name for name, its_flags in flags().items() if "--json" in its_flags}
    assert {line.split()[0] for line in stored("json_keys")} == commands
