"""The user's data folder."""

import os
from pathlib import Path

HOME_VARIABLE = "SKETCHPATH_HOME"


def home_folder() -> Path:
    from platformdirs import user_data_path

    home = os.environ.get(HOME_VARIABLE) or user_data_path("sketchpath", appauthor=False)
    return Path(home).absolute()
