"""llama.cpp's server, which gives its served context and tool support under `/props`."""

from picker.catalog.facts import Facts
from picker.providers import rows
from picker.providers.failure import ProviderError
from picker.providers.listers import Reading, compatible
from picker.providers.rows import at


async def read(reading: Reading) -> dict[str, Facts]:
    listed = await compatible.listed_rows(reading)
    # Its usual port is many other programs' too.
    if reading.provider.is_detected and not any(at(row, "owned_by") == "llamacpp" for row in listed):
        raise ProviderError("not a model list", "another program has llama.cpp's port")
    models = compatible.models_in(list(listed))
    props = await reading.client.optional_json(f"{reading.client.root}/props") if len(models) == 1 else {}
    for row in listed:
        if (name := rows.model_id(at(row, "id"))) and name in models:
            models[name] = models[name]._replace(
                context=rows.count(at(props, "default_generation_settings.n_ctx"), at(row, "meta.n_ctx")),
                tools=rows.flag(at(props, "chat_template_caps.supports_tools")),
                vision=rows.flag(at(props, "modalities.vision")),
                released=None,  # it reports the time of the request
            )
    return models
