"""A deployment on Azure OpenAI, through the Responses API at its versionless address."""

import re

from disputatio.core.errors import InputError
from disputatio.core.parties.apis.responses import ResponsesProvider
from disputatio.core.parties.protocol import PartySpec
from disputatio.core.parties.provider import checked_url


class Azure(ResponsesProvider):
    kind = "azure"
    form = "azure:DEPLOYMENT"
    title = "Azure OpenAI"
    about = "Your deployments, by their names. Name each after its model, so that its price is known."
    example = "DEPLOYMENT"
    key_variables = ("AZURE_OPENAI_API_KEY",)
    url_variable = "AZURE_OPENAI_ENDPOINT"
    settings = {"AZURE_OPENAI_ENDPOINT": "https://NAME.openai.azure.com"}
    listed_as = "azure"

    def endpoint(self, spec: PartySpec) -> str:
        return re.sub(r"(/openai(/.*)?|/)$", "", super().endpoint(spec)) + "/openai/v1"

    def key_headers(self, key: str) -> dict[str, str]:
        return super().key_headers(key) | {"api-key": key}  # Azure takes either; a gateway before it, only this

    def missing(self, spec: PartySpec) -> str | None:
        if cause := super().missing(spec):
            return cause
        try:
            checked_url(super().endpoint(spec))
        except InputError:
            return "no address: set AZURE_OPENAI_ENDPOINT, as in https://NAME.openai.azure.com"
        return None
