"""Built-in aliases, which follow the newest model of their family."""

import re
from collections.abc import Iterable


def newest_of_family(pattern: str, models: Iterable[str]) -> str | None:
    """The model with the highest version. The pattern's first group is the version, as `4-7` or `5.5`."""
    family = re.compile(pattern)
    members = [
        # Of one version, the shorter id is the plain name, without a date or "-preview".
        ([int(number) for number in re.findall(r"\d+", found[1])], -len(model), model)
        for model in models
        if (found := family.fullmatch(model))
    ]
    return max(members)[2] if members else None
