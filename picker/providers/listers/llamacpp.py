"""llama.cpp's server, which gives its served context and tool support under `/props`."""

from picker.catalog.facts import Facts
from picker.errors import ProviderError
from picker.providers import json_fields
from picker.providers.json_fields import at
from picker.providers.listers import ListRequest, compatible


async def read(request: ListRequest) -> dict[str, Facts]:
    listed = await compatible.listed_rows(request)
    # Its usual port is many other programs' too.
    if request.provider.is_detected and not any(at(row, "owned_by") == "llamacpp" for row in listed):
        raise ProviderError("not a model list", "another program has llama.cpp's port")
    models = compatible.models_in(listed)
    props = await request.client.optional_json(f"{request.client.root}/props") if len(models) == 1 else {}
    for row in listed:
        if (name := json_fields.model_id(at(row, "id"))) and name in models:
            models[name] = models[name]._replace(
                context=json_fields.count(
                    at(props, "default_generation_settings.n_ctx"), at(row, "meta.n_ctx")
                ),
                tools=json_fields.flag(at(props, "chat_template_caps.supports_tools")),
                vision=json_fields.flag(at(props, "modalities.vision")),
                released=None,  # it reports the time of the request
            )
    return models
