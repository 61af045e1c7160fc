"""The loopback server that a session's agent takes for its provider, and at which it finds Picker's tools."""

import secrets
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from picker.agents.job import BridgeAddress
from picker.agents.registry import AGENTS
from picker.bridge.meter import Meter
from picker.bridge.relaying import Relaying
from picker.bridge.upstream import Upstream, open_upstream
from picker.catalog.abilities import EXEC
from picker.errors import PickerError, ProviderError, Refusal, WireError
from picker.events import OnEvent
from picker.gate.command import describe
from picker.gate.plan import Plan
from picker.gate.switch import plan_for_switch
from picker.providers.provider import Provider
from picker.state.context import Context
from picker.system.http_server import Handler, HttpCall, listen, serving
from picker.system.threads import in_thread
from picker.text import truncate_name
from picker.wires.calls import (
    Call,
    error_reply,
    estimated_count,
    model_list,
    model_row,
    read_call,
    sampling_left_out,
    wire_of,
)
from picker.wires.relay import relay

LARGEST_CALL = 64 * 1024 * 1024


class Bridge:
    def __init__(
        self,
        context: Context,
        plan: Plan,
        port: int,
        meter: Meter,
        upstream: Upstream | None,
        tools: Handler | None,
    ) -> None:
        """There is no upstream on a login, whose traffic stays between the agent and its vendor."""
        self.address = BridgeAddress(f"http://127.0.0.1:{port}", f"picker-{secrets.token_hex(24)}")
        self.meter = meter
        self._context = context
        self._plan = plan
        self._upstream = upstream
        self._tools = tools
        self._plans = {plan.wire_model: plan}  # by the id that the agent asks for

    def redact(self, text: str) -> str:
        text = text.replace(self.address.token, "[hidden]")
        return self._upstream.connection.redact(text) if self._upstream else text

    async def answer(self, http: HttpCall) -> None:
        wire = wire_of(http.path) or "chat"
        try:
            if not http.is_for_this_host or http.is_from_a_web_page:
                raise WireError(403, "requests from web pages are not accepted")
            if not http.carries(self.address.token, "x-api-key", "x-goog-api-key", parameter="key"):
                raise WireError(401, "this is Picker's bridge, which takes only its session's token")
            await self._route(http)
        except Refusal as refusal:
            agent = AGENTS.get(self._plan.agent)
            status = agent.budget_status if agent and refusal.code == "budget_exceeded" else refusal.status
            await _refuse(http, wire, status, refusal.code, str(refusal))
        except WireError as error:
            if error.status == 400:  # a program need not show it
                self.meter.notice(str(error))
            await _refuse(http, wire, error.status, "invalid_request", str(error))
        except PickerError as error:
            cause = f"{self._plan.provider}: {error}" if isinstance(error, ProviderError) else str(error)
            self.meter.notice(cause)
            await http.answer(502, error_reply(wire, 502, "provider_failed", cause))

    async def _route(self, http: HttpCall) -> None:
        if http.path == "/mcp" and self._tools:
            return await self._tools(http)
        if self._upstream and (http.method, http.path) == ("GET", "/v1/models"):
            return await http.answer(200, model_list([self._plan.wire_model or ""]))
        if self._upstream and (http.method, http.path) == ("GET", f"/v1/models/{self._plan.wire_model}"):
            return await http.answer(200, model_row(self._plan.wire_model or ""))
        if (body := await http.body(LARGEST_CALL)) is None:
            raise WireError(413, f"the request is larger than the limit of {LARGEST_CALL >> 20} MB")
        call = read_call(http.path, http.query, body) if http.method == "POST" else None
        if call is None or self._upstream is None:
            raise WireError(404, f"Picker's bridge does not serve {truncate_name(http.path)}")
        return await http.while_connected(self._serve(self._upstream, call, http))

    async def _serve(self, upstream: Upstream, call: Call, http: HttpCall) -> None:
        plan = await self._plan_for(call.model)
        wire = _wire_for(call, plan, upstream.connection.provider)
        # A program cannot be started on a level, as an agent is.
        target = upstream.target(plan, wire, forces_level=plan.agent == EXEC)
        if call.kind == "count":
            counted = (
                await upstream.count_tokens(wire, relay(call, target, http.headers))
                if wire == call.wire
                else None
            )
            return await http.answer(200, counted or estimated_count(call))
        exchange = relay(call, target, http.headers)
        await Relaying(upstream, plan, wire, exchange, http, is_stream=call.is_stream).run()
        if plan.agent == EXEC and (left_out := sampling_left_out(call, exchange.body)):
            self.meter.notice(
                f"{plan.provider} was not sent {', '.join(left_out)}, which its wire or this model does not take"
            )
        return None

    async def _plan_for(self, model: str) -> Plan:
        if model not in self._plans:
            try:
                self._plans[model] = await in_thread(self._switch, model)
            except Refusal as refusal:
                self.meter.notice(refusal.why)
                raise
            self.meter.notice(f'the agent also used "{self._plans[model].wire_model}"')
        return self._plans[model]

    def _switch(self, model: str) -> Plan:
        plan = self._plan
        is_agent = plan.agent in AGENTS
        return plan_for_switch(
            self._context,
            plan,
            model,
            is_attended=is_agent and not plan.headless,
            keeps_vendor_models=is_agent and describe(self._context, plan).keeps_vendor_models,
        )


@asynccontextmanager
async def open_bridge(
    context: Context, session_id: str, plan: Plan, emit: OnEvent, tools: Handler | None
) -> AsyncIterator[Bridge]:
    """It ends with the block, and so does every request that is still running."""
    async with AsyncExitStack() as held:
        meter, upstream = Meter(context, session_id, plan, emit), None
        held.callback(meter.ledger.write)
        if plan.payer != "login":
            upstream = await open_upstream(context, plan, meter)
            held.push_async_callback(upstream.aclose)
        listener = listen()
        bridge = Bridge(context, plan, listener.getsockname()[1], meter, upstream, tools)
        await held.enter_async_context(serving(listener, bridge.answer))
        yield bridge


def _wire_for(call: Call, plan: Plan, provider: Provider) -> str:
    """The call's own if the provider serves the model on it, so that nothing is translated; else the plan's."""
    served = [wire for wire in provider.bases if wire in (plan.facts.wires or provider.bases)]
    if call.wire in served:
        return call.wire
    if wire := next((wire for wire in (plan.wire, *served) if wire in served and wire != "gemini"), None):
        return wire
    raise WireError(400, f"{provider.label} speaks only the Gemini API, which Picker cannot translate to")


async def _refuse(http: HttpCall, wire: str, status: int, code: str, message: str) -> None:
    await http.answer(status, error_reply(wire, status, code, message), {"x-should-retry": "false"})
