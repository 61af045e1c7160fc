"""How a provider departs from a wire. `resources/providers.toml` holds the values and explains each."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Quirks(NamedTuple):
    refuses: Sequence[str] = ()
    token_limit: str = "max_tokens"
    stores: bool = False
    cache_key: bool = False
    cache_marks: str | None = None
    fixed_sampling: bool = False
    reasoning_object: bool = False
    thinking_off: Mapping[str, object] = {}
    blank_reasoning: str | None = None
    blank_signature: Mapping[str, object] = {}
    call_ids: str | None = None
    speaks_after_results: bool = False
    schema_keywords: Sequence[str] = ()
    plain_tools: bool = False
    whole_messages: bool = False
    # A pattern of model ids -> the quirks that those models have wherever they are served.
    by_model: Mapping[str, Mapping[str, Any]] = {}

    def for_model(self, model: str) -> "Quirks":
        quirks = self
        for pattern, fields in self.by_model.items():
            if re.search(pattern, model, re.IGNORECASE):
                quirks = quirks._replace(**fields)
        return quirks

    def refusing(self, *names: str) -> "Quirks":
        return self._replace(refuses=(*self.refuses, *names))
