"""A plan as a pydantic-ai model: its endpoint, its key and its level, and nothing from the environment."""

from collections.abc import AsyncIterator, Mapping
from typing import Any

import httpx2
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from picker import __version__
from picker.gate.plan import Plan
from picker.providers.client import client_options
from picker.providers.limits import CONNECT_SECONDS
from picker.providers.provider import Provider

SILENCE_SECONDS = 600
_TIMEOUT = httpx2.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS)
_BUDGETS = {"low": 2048, "medium": 8192, "high": 16384, "xhigh": 24576, "max": 30000}
# Messages requires a limit. This one is taken by every model that has not stated its own.
_USUAL_OUTPUT = 8192
_PROTOCOL_HEADERS = ("host", "content-", "accept", "connection", "anthropic-beta", "x-stainless-raw-response")
_ACCOUNT_HEADERS = ("openai-organization", "openai-project")


class LastReply(httpx2.AsyncByteStream):
    """Watches the reply that is being read, for what the SDKs do not pass on."""

    status = 0
    _tail = b""

    async def watch(self, response: httpx2.Response) -> None:
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        self._inner, response.stream = response.stream, self
        self.status, self._tail = response.status_code, b""

    @property
    def said_done(self) -> bool:
        """Some chat-completions servers give no finish reason, and end only with this."""
        return self._tail.rstrip().endswith(b"[DONE]")

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._inner:
            self._tail = (self._tail + chunk)[-32:]
            yield chunk

    async def aclose(self) -> None:
        await self._inner.aclose()


def http_client(plan: Plan, provider: Provider, key: str | None, reply: LastReply) -> httpx2.AsyncClient:
    own: Mapping[str, str] = {"user-agent": f"picker/{__version__}"} | provider.request_headers(
        key, plan.wire
    )
    kept = _PROTOCOL_HEADERS + (_ACCOUNT_HEADERS if provider.is_vendor and provider.id == "openai" else ())

    async def set_headers(request: httpx2.Request) -> None:
        # The SDKs add keys and headers from their vendor's variables, whichever server they are pointed at.
        for name in [name for name in request.headers if not name.startswith(kept)]:
            del request.headers[name]
        request.headers.update(own)
        reply.status = 0

    return httpx2.AsyncClient(
        timeout=_TIMEOUT,
        event_hooks={"request": [set_headers], "response": [reply.watch]},
        **client_options(provider.root),
    )


def model_for(plan: Plan, http: httpx2.AsyncClient) -> Model:
    name = plan.wire_model or ""
    options: dict[str, Any] = {
        "base_url": plan.endpoint,
        "api_key": "unused",
        "http_client": http,
        "max_retries": 0,
    }
    if plan.wire == "messages":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=AsyncAnthropic(**options)))
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    kind = OpenAIResponsesModel if plan.wire == "responses" else OpenAIChatModel
    return kind(name, provider=OpenAIProvider(openai_client=AsyncOpenAI(**options)))


def settings_for(plan: Plan, provider: Provider) -> ModelSettings:
    """The level goes in the body as it is: pydantic-ai's own setting is dropped for a model it does not know."""
    level = plan.thinking
    if plan.wire == "messages":
        return _messages_settings(plan)
    if level is None:
        from openai import omit

        return {"extra_body": {"reasoning": omit}}  # which pydantic-ai would add for a model that it knows
    if level == "off" and plan.wire == "chat" and provider.preset.quirks.thinking_off:
        return {"extra_body": dict(provider.preset.quirks.thinking_off)}
    effort = "none" if level == "off" else level
    if plan.wire == "responses" or provider.preset.quirks.reasoning_object:
        return {"extra_body": {"reasoning": {"effort": effort}}}
    return {"extra_body": {"reasoning_effort": effort}}


def _messages_settings(plan: Plan) -> ModelSettings:
    level, limit = plan.thinking, plan.facts.max_output
    body: dict[str, Any] = {}
    if level == "off":
        body = {"thinking": {"type": "disabled"}}
    elif level and plan.facts.thinking_style == "budget":
        limit = limit or _BUDGETS[level] + _USUAL_OUTPUT
        body = {
            "thinking": {"type": "enabled", "budget_tokens": max(1024, min(_BUDGETS[level], limit - 1024))}
        }
    elif level:
        body = {"thinking": {"type": "adaptive"}, "output_config": {"effort": level}}
    return {"max_tokens": limit or _USUAL_OUTPUT, "extra_body": body}
