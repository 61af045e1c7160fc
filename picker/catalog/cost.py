"""What tokens cost."""

from picker.catalog.facts import Facts


def cost_of(
    facts: Facts, input_tokens: int, cached: int, cache_written: int, output_tokens: int
) -> float | None:
    """US dollars, or None if the price is unknown. Input with no cache rate of its own costs the full one."""
    if facts.input_price is None or facts.output_price is None:
        return 0 if facts.local else None
    rates = (
        (max(0, input_tokens - cached - cache_written), facts.input_price),
        (cached, facts.input_price if facts.cache_read_price is None else facts.cache_read_price),
        (cache_written, facts.input_price if facts.cache_write_price is None else facts.cache_write_price),
        (output_tokens, facts.output_price),
    )
    return sum(tokens * price for tokens, price in rates) / 1_000_000


def costs_at_most(facts: Facts, ceiling: Facts) -> bool:
    """Whether that is known. An unknown ceiling is zero."""
    pairs = ((facts.input_price, ceiling.input_price), (facts.output_price, ceiling.output_price))
    return all(price is not None and price <= (most or 0) for price, most in pairs)
