"""What tokens cost."""

from picker.catalog.facts import Facts


def cost_of(
    facts: Facts, input_tokens: int, cached: int, cache_written: int, output_tokens: int
) -> float | None:
    """US dollars, or None if the price is unknown. Input with no cache rate of its own costs the full one."""
    if facts.input_price is None or facts.output_price is None:
        return 0 if facts.local else None
    tier = (0, facts.input_price, facts.output_price, facts.cache_read_price, facts.cache_write_price)
    for dearer in facts.price_tiers or ():
        if input_tokens > dearer[0]:  # then for the whole request, not only for the tokens beyond
            tier = dearer
    _, input_price, output_price, read_price, write_price = tier
    rates = (
        (max(0, input_tokens - cached - cache_written), input_price),
        (cached, input_price if read_price is None else read_price),
        (cache_written, input_price if write_price is None else write_price),
        (output_tokens, output_price),
    )
    return sum(tokens * price for tokens, price in rates) / 1_000_000


def costs_at_most(facts: Facts, ceiling: Facts) -> bool:
    """Whether that is known. An unknown ceiling is zero."""
    pairs = ((facts.input_price, ceiling.input_price), (facts.output_price, ceiling.output_price))
    return all(price is not None and price <= (most or 0) for price, most in pairs)
