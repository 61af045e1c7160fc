"""Where Picker keeps its files."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import platformdirs

APP_NAME = "picker"


class Paths(NamedTuple):
    config: Path
    cache: Path  # anything here can be deleted
    data: Path
    policy: Path
    policy_is_named: bool  # then a missing file denies everything, rather than meaning "no policy"

    @classmethod
    def from_environment(cls, env: Mapping[str, str]) -> "Paths":
        folders = platformdirs.PlatformDirs(APP_NAME, appauthor=False)
        named_policy = env.get("PICKER_POLICY_FILE")
        policy = _absolute(named_policy) if named_policy else folders.site_config_path / "policy.json"
        if env.get("PICKER_HOME"):
            home = _absolute(env["PICKER_HOME"])
            return cls(home, home / "cache", home, policy, bool(named_policy))
        return cls(
            folders.user_config_path,
            folders.user_cache_path,
            folders.user_data_path,
            policy,
            bool(named_policy),
        )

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


def _absolute(text: str) -> Path:
    return Path(text).expanduser().absolute()
