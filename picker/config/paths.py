"""Where Picker keeps its files."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import platformdirs

from picker.errors import PickerError
from picker.system.files import expand_home

APP_NAME = "picker"
_SYSTEM_FOLDERS = {"darwin": f"/Library/Application Support/{APP_NAME}", "linux": f"/etc/xdg/{APP_NAME}"}


class Paths(NamedTuple):
    config: Path
    cache: Path  # anything here can be deleted
    data: Path
    policy_places: tuple[Path, ...]
    policy_is_named: bool  # then a missing file denies everything, rather than meaning "no policy"

    @classmethod
    def from_environment(cls, env: Mapping[str, str]) -> "Paths":
        folders = platformdirs.PlatformDirs(APP_NAME, appauthor=False)
        named_policy = _named_by("PICKER_POLICY_FILE", env)
        policy = (named_policy,) if named_policy else _policy_places()
        if home := _named_by("PICKER_HOME", env):
            return cls(home, home / "cache", home, policy, bool(named_policy))
        return cls(
            folders.user_config_path,
            folders.user_cache_path,
            folders.user_data_path,
            policy,
            bool(named_policy),
        )

    @property
    def policy(self) -> Path:
        return next(filter(os.path.lexists, self.policy_places), self.policy_places[0])

    @property
    def settings(self) -> Path:
        return self.config / "config.toml"

    @property
    def database(self) -> Path:
        return self.data / "picker.db"

    @property
    def stored_keys(self) -> Path:
        """Which providers have a key in the OS keyring. It holds no key."""
        return self.data / "keyring.json"

    @property
    def project_folders(self) -> Path:
        """What tells each project's folder under another name."""
        return self.data / "project-folders.json"


def _policy_places() -> tuple[Path, ...]:
    """The system's own folder first: Homebrew's Python and a desktop's XDG_CONFIG_DIRS put others before it."""
    own = [_SYSTEM_FOLDERS[sys.platform]] if sys.platform in _SYSTEM_FOLDERS else []
    others = platformdirs.site_config_dir(APP_NAME, appauthor=False, multipath=True).split(os.pathsep)
    return tuple(Path(folder, "policy.json") for folder in (*own, *others))


def _named_by(variable: str, env: Mapping[str, str]) -> Path | None:
    if not (text := env.get(variable)):
        return None
    path = expand_home(text)
    if str(path).startswith("~"):
        raise PickerError(f'{variable} is "{text}", and there is no such user; did you mean "~/{text[1:]}"?')
    return path.absolute()
