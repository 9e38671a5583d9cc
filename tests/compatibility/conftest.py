import shutil
from pathlib import Path

import pytest


@pytest.fixture
def stored_files(tmp_path):
    """Copies the files of earlier versions into the test's working folder."""
    shutil.copytree(Path(__file__).with_name("files"), tmp_path, dirs_exist_ok=True)
