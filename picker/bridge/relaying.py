"""One request of an agent's on its way to the provider, and the answer on its way back."""

import asyncio
from collections.abc import Mapping

from picker.bridge.meter import problem_of
from picker.bridge.upstream import Upstream
from picker.errors import ProviderError
from picker.gate.plan import Plan
from picker.system.http_server import EVENT_STREAM, HttpCall
from picker.wires.exchange import Exchange
from picker.wires.failures import cause_of

# Gemini CLI gives up on headers after a minute. Until they are sent, a provider's error keeps its status.
HEADERS_SECONDS = 45
QUIET_SECONDS = 15
_PASSED_HEADERS = (
    "retry-after",
    "x-should-retry",
    "request-id",
    "x-request-id",
    "anthropic-ratelimit-",
    "x-ratelimit-",
)


class Relaying:
    def __init__(
        self,
        upstream: Upstream,
        plan: Plan,
        wire: str,
        exchange: Exchange[bytes],
        http: HttpCall,
        *,
        is_stream: bool,
    ) -> None:
        self._upstream = upstream
        self._plan = plan
        self._wire = wire
        self._exchange = exchange
        self._http = http
        self._is_stream = is_stream
        self._headers: dict[str, str] = {}
        self._whole: list[bytes] = []
        self._was_quiet = True

    async def run(self) -> None:
        exchange, http = self._exchange, self._http
        keeping = asyncio.ensure_future(self._keep_alive()) if self._is_stream else None
        try:
            rejection = await self._upstream.send(
                self._plan, self._wire, exchange, self._pass_on, self._keep_headers
            )
        except ProviderError as error:
            if not http.has_begun:
                raise
            return await self._pass_on(exchange.finish(str(error)))
        finally:
            if keeping:
                keeping.cancel()
        if rejection and (translated := exchange.translated_instead(rejection.status, rejection.body)):
            label = self._upstream.connection.provider.label
            self._upstream.meter.notice(f"{label} refuses Codex's kinds of tool, so requests are translated")
            self._exchange = translated
            return await self.run()
        # Agents try these again in silence, for minutes. A 400 they handle or show themselves.
        if rejection and (rejection.status in (401, 403, 429) or rejection.status >= 500):
            meter, words = self._upstream.meter, rejection.in_words(self._upstream.connection.provider.label)
            if rejection.status == 401 and self._plan.headless:
                meter.key_rejection = words
            else:
                meter.notice(words)
        if rejection and http.has_begun:
            await self._pass_on(exchange.finish(f"HTTP {rejection.status}: {cause_of(rejection.body)}"))
        elif rejection:
            self._keep_headers(rejection.headers)
            status, body = exchange.refusal(rejection.status, rejection.body)
            await (self._pass_on([body]) if status == 200 else http.answer(status, body, self._headers))
        else:
            if not self._is_stream:
                await http.answer(exchange.status, b"".join(self._whole), self._headers)
            # Agents test a connection by asking for one token.
            is_test = exchange.answer.problem == "cut_off" and exchange.answer.output_tokens <= 1
            if not is_test and (
                problem := problem_of(exchange.answer, self._upstream.connection.provider.label)
            ):
                self._upstream.meter.notice(problem)
        return None

    def _keep_headers(self, headers: Mapping[str, str]) -> None:
        self._headers = {name: value for name, value in headers.items() if name.startswith(_PASSED_HEADERS)}

    async def _pass_on(self, pieces: list[bytes]) -> None:
        if not self._is_stream:
            self._whole += pieces
        elif pieces:
            if not self._http.has_begun:
                await self._http.begin(200, EVENT_STREAM, self._headers)
            self._was_quiet = False
            await self._http.write(b"".join(pieces))

    async def _keep_alive(self) -> None:
        waited = 0.0
        while True:
            await asyncio.sleep(QUIET_SECONDS)
            waited += QUIET_SECONDS
            if self._was_quiet and (self._http.has_begun or waited >= HEADERS_SECONDS):
                await self._pass_on([self._exchange.keep_alive])
            self._was_quiet = True
