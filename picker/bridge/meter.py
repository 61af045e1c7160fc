"""A session's receipts as they are written, and its budget as it is spent."""

import re
import time

from picker.bridge.ledger import Ledger
from picker.catalog.abilities import CHAT
from picker.catalog.cost import cost_of
from picker.errors import Refusal
from picker.events import Notice, OnEvent, Stall, Usage
from picker.gate.budget import check_unspent, lineage_key, lineage_of
from picker.gate.plan import Plan
from picker.state.context import Context
from picker.store.database import now
from picker.store.requests import MeteredRequest
from picker.text import one_line, truncate_name
from picker.wires.exchange import Answer
from picker.wires.stalls import stall_of

_MOST_NOTICES = 50
_RECEIPT_SECONDS = 0.1
# A date, a revision, a tag or a file's ending, which name the same model more exactly.
_SNAPSHOT = re.compile(
    r"(-(20\d\d-\d\d-\d\d|\d\d-(20)?\d\d|\d{3,8}|latest|preview|exp|gguf)|-v\d:\d)+$|:(latest|free|nitro|floor)$"
)


class Timing:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self.first_token: float | None = None

    def elapsed(self) -> float:
        return round(time.monotonic() - self._started, 4)


class Meter:
    def __init__(self, context: Context, session_id: str, plan: Plan, emit: OnEvent) -> None:
        self._context = context
        self._session_id = session_id
        self._lineage = lineage_of(context, session_id)
        self._plan = plan
        self._emit = emit
        self._noticed: set[str] = set()
        # A budget is kept by what the store says, and the chat shows each answer's cost as it ends.
        can_wait = plan.budget is None and plan.agent != CHAT and plan.payer != "login"
        self.ledger = Ledger(context.store.requests, _RECEIPT_SECONDS if can_wait else 0)
        self.refusal: Refusal | None = None  # once the budget has stopped a request
        self.key_rejection: str | None = None  # the provider's words, once it has rejected the key

    def check_budget(self) -> None:
        if self._plan.budget is None:
            return
        try:
            if self.ledger.failure:
                raise Refusal("budget_exceeded", f"the budget cannot be kept, because {self.ledger.failure}")
            check_unspent(self._context, self._lineage, self._plan.budget)
        except Refusal as refusal:
            self.refusal = refusal
            self._emit(Stall("budget", str(refusal)))
            if not (self._plan.headless or self._plan.agent == CHAT):  # those two fail with it
                self.notice(str(refusal))
            raise

    def record(
        self, plan: Plan, answer: Answer, timing: Timing, failure: str, stall: Stall | None = None
    ) -> None:
        """`failure` is for a request that got no answer, or whose reader has left. `stall` says why it got none."""
        usage = Usage(answer.input_tokens, answer.cached_tokens, answer.output_tokens)
        cost = answer.cost
        if cost is None:
            tokens = (
                answer.input_tokens,
                answer.cached_tokens,
                answer.cache_write_tokens,
                answer.output_tokens,
            )
            cost = cost_of(plan.facts, *tokens) if any(tokens) or not failure else 0
        reported = truncate_name(answer.model, 256) if answer.model else None
        self.ledger.add(
            self._request(plan, usage)._replace(
                reported=reported,
                cost=cost,
                first_token_seconds=timing.first_token,
                seconds=timing.elapsed(),
                problem=failure or answer.problem,
                is_estimated=any(usage) and not answer.has_usage,
            )
        )
        self._emit(usage)
        if not failure and answer.has_failed:
            cause = f"{plan.provider}: {one_line(answer.cause)}"
            stall = Stall("dead_provider", cause) if answer.problem == "broke_off" else stall_of(cause)
        if stall:
            self._emit(stall)
        if reported and not is_same_model(plan.wire_model or "", reported):
            self.notice(
                f'{plan.provider} was asked for "{plan.wire_model}", but says that "{reported}" answered'
            )

    def record_login(self, usage: Usage, reported: str | None = None) -> None:
        """What an agent says that it has used. A subscription has no price for it."""
        request = self._request(self._plan, usage)
        self.ledger.add(request._replace(reported=reported and truncate_name(reported, 256)))
        self._emit(usage)

    def notice(self, text: str) -> None:
        """Once for each run, and only so many, since an error may differ each time."""
        if text not in self._noticed and len(self._noticed) < _MOST_NOTICES:
            self._noticed.add(text)
            self._emit(Notice(text))

    def _request(self, plan: Plan, usage: Usage) -> MeteredRequest:
        about = (plan.agent, plan.project, plan.provider, plan.model, plan.wire_model)
        return MeteredRequest(now(), self._session_id, lineage_key(self._lineage), *about, None, *usage, None)


def problem_of(answer: Answer, provider: str) -> str | None:
    """In words, for an answer that is no plain success."""
    return answer.problem and f"{provider}: {one_line(answer.cause)}"


def is_same_model(asked: str, reported: str) -> bool:
    """Most providers report a dated snapshot, and gateways add or drop the vendor's name."""
    shorter, longer = sorted(map(_plain_name, (asked, reported)), key=len)
    return shorter == longer or ("-" in shorter and longer.endswith(f"-{shorter}"))


def _plain_name(model: str) -> str:
    return _SNAPSHOT.sub("", re.sub(r"[._@]", "-", model.lower().rpartition("/")[2]))
