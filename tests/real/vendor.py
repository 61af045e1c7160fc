"""A strict stand-in for a vendor that speaks one wire. It refuses what its SDK's types or its rules would."""

import json
import secrets
from itertools import count, takewhile

from tests.real import vendor_answers
from tests.real.vendor_answers import Answer, Bill, Thought
from tests.real.vendor_requests import Hearing
from tests.support.home import LAB_KEY
from tests.support.provider import FakeProvider, Raw

WIRES = ("chat", "responses", "messages")
# US dollars per million tokens.
PRICES = {"prompt": 2, "completion": 10, "input_cache_read": 0.2, "input_cache_write": 2.5}
SNAPSHOT = "-2027-01-01"
_numbers = count(1)


class StrictVendor(FakeProvider):
    """`mind(hearing)` decides each answer: text, a list of `wires.Call`, or a Raw."""

    def __init__(self, wire, models=("coder-large",)):
        pricing = {name: str(price / 1e6) for name, price in PRICES.items()}
        shape = {"input_modalities": ["text", "image"]}
        rows = [
            {"id": model, "context_length": 200_000, "pricing": pricing, "architecture": shape}
            for model in models
        ]
        super().__init__(rows, LAB_KEY)
        self.wire = wire
        self.mind = lambda hearing: "Hello"
        self.padding = 0  # tokens added to each prompt's count
        self.hearings = []
        self.faults = []
        self.bills = []
        self.script = self._answer
        self._thoughts = {}  # by the number of the answer, and by the id of each call in it
        self._cache = []

    def receipt(self):
        """What Picker should say that all the answers used."""
        total = Bill(*map(sum, zip(*self.bills, strict=True)))
        fresh = total.input - total.cached - total.written
        tokens = (fresh, total.output, total.cached, total.written)
        return {
            "requests": len(self.bills),
            "input_tokens": total.input,
            "cached_tokens": total.cached,
            "output_tokens": total.output,
            "cost": sum(used * price for used, price in zip(tokens, PRICES.values(), strict=True)) / 1e6,
        }

    def forgive_earlier_calls(self):
        """They may now come back without their reasoning, which some agents drop when they resume."""
        self._thoughts = {key: thought for key, thought in self._thoughts.items() if isinstance(key, int)}

    def overflow(self):
        """Its own words for a prompt that is too long."""
        message = {
            "chat": "This model's maximum context length is 200000 tokens. However, your messages resulted in 210000 tokens.",
            "responses": "Your input exceeds the context window of this model.",
            "messages": "prompt is too long: 210000 tokens > 200000 maximum",
        }[self.wire]
        return self._refusal(message, "context_length_exceeded")

    def _answer(self, request):
        if request.wire != self.wire:
            self.faults.append(f"a request on the {request.wire} wire")
            return Raw({"error": {"message": "no such path"}}, 404)
        try:
            hearing = Hearing(request, dict(self._thoughts))
            self.hearings.append(hearing)
            faults = hearing.faults
            reply = None if faults else self.mind(hearing)
            if reply is not None:
                return reply if isinstance(reply, Raw) else self._reply(hearing, reply)
        except (LookupError, TypeError, AttributeError) as error:
            faults = [repr(error)]
        self.faults += faults
        return self._refusal("; ".join(faults))

    def _refusal(self, message, code=None):
        error = {"type": "invalid_request_error", "message": message}
        is_anthropic = self.wire == "messages"
        return Raw(
            {"type": "error", "error": error} if is_anthropic else {"error": error | {"code": code}}, 400
        )

    def _reply(self, hearing, reply):
        number = next(_numbers)
        thought = Thought(f"Thought {number}: “naïve” 思考\n\nand so on.", secrets.token_urlsafe(30))
        text, calls = (reply, []) if isinstance(reply, str) else ("On it.", reply)
        prefix = "toolu" if self.wire == "messages" else "call"
        calls = {f"{prefix}_{number}x{at}": _as_offered(call, hearing) for at, call in enumerate(calls)}
        self._thoughts |= dict.fromkeys([number, *calls], thought)
        bill = self._bill(hearing, output=20 + len(text))
        answer = Answer(number, hearing.model + SNAPSHOT, thought, text, calls, bill)
        if not hearing.body.get("stream"):
            return Raw(vendor_answers.whole(self.wire, answer))
        pieces = vendor_answers.stream(self.wire, answer, hearing.body)
        return Raw(pieces, headers={"content-type": "text/event-stream"})

    def _bill(self, hearing, output):
        """Only a prompt that begins exactly as an earlier one did is read from the cache."""
        blocks = [json.dumps(block) for block in hearing.blocks]
        kept = blocks[: hearing.cacheable]
        cached = max((_tokens(_shared_start(kept, earlier)) for earlier in self._cache), default=0)
        self._cache.append(kept)
        written = _tokens(kept) - cached if self.wire == "messages" else 0
        hearing.bill = Bill(_tokens(blocks) + self.padding, cached, written, output)
        self.bills.append(hearing.bill)
        return hearing.bill


def _as_offered(call, hearing):
    """The tool that the call means, whatever was put before its name, and the arguments that it takes."""
    fitting = [
        tool for tool in hearing.tools if tool.name == call.name or tool.name.endswith(f"_{call.name}")
    ]
    if not fitting:
        raise LookupError(f"{call.name} is not among {[tool.name for tool in hearing.tools]}")
    tool = min(fitting, key=lambda tool: len(tool.name))
    if isinstance(call.arguments, str) and tool.kind == "function":
        return tool, dict.fromkeys(tool.schema["required"], call.arguments)
    return tool, call.arguments


def _shared_start(blocks, others):
    return [ours for ours, _ in takewhile(lambda pair: pair[0] == pair[1], zip(blocks, others, strict=False))]


def _tokens(blocks):
    return sum(len(block) // 4 for block in blocks)
