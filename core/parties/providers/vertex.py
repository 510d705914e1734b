"""Claude on Google's Vertex AI, with Google's usual credentials."""

from importlib.util import find_spec
from typing import Any

from disputatio.core.parties import faults
from disputatio.core.parties.apis.messages import MessagesProvider, without_custom_headers
from disputatio.core.parties.protocol import Fault, PartySpec
from disputatio.core.parties.provider import variable

_SCOPES = ("https://www.googleapis.com/auth/cloud-platform",)
_HOSTS = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
_LOG_IN = "run gcloud auth application-default login, or set GOOGLE_APPLICATION_CREDENTIALS"


class Vertex(MessagesProvider):
    kind = "vertex"
    title = "Vertex AI"
    about = "Claude in your Google Cloud project, with Google's usual credentials. Needs the extra `vertex`."
    example = "claude-opus-5-5"
    key_variables = ("CLOUDSDK_AUTH_ACCESS_TOKEN",)
    key_is_optional = True
    url_variable = "ANTHROPIC_VERTEX_BASE_URL"
    settings = {"ANTHROPIC_VERTEX_PROJECT_ID": "if your credentials name no project", "CLOUD_ML_REGION": "global"}
    listed_as = "google"

    def missing(self, spec: PartySpec) -> str | None:
        if not (find_spec("google") and find_spec("google.auth")):
            return "Google's SDK is not installed: install Disputatio with its extra (pip install '.[vertex]')"
        return super().missing(spec)

    def endpoint(self, spec: PartySpec) -> str:
        host = _HOSTS.get(_region(), f"{_region()}-aiplatform")
        return super().endpoint(spec) or f"https://{host}.googleapis.com/v1"

    def client(self, spec: PartySpec, key: str, sdk: Any, **options: Any) -> Any:
        project = variable("ANTHROPIC_VERTEX_PROJECT_ID") or variable("GOOGLE_CLOUD_PROJECT")
        if key:
            options["access_token"] = key
        else:  # the SDK needs the project before it looks at the credentials that name it
            options["credentials"], own_project = _credentials()
            project = project or own_project
        if not project:
            raise Fault("unavailable", "no project: set ANTHROPIC_VERTEX_PROJECT_ID")
        headers = without_custom_headers(sdk)
        return sdk.AsyncAnthropicVertex(region=_region(), project_id=project, default_headers=headers, **options)

    def explain(self, error: Exception) -> Fault | None:
        from google.auth.exceptions import GoogleAuthError, TransportError

        if isinstance(error, TransportError):
            return Fault("passing", f"Google's login service could not be reached: {error}")
        if isinstance(error, GoogleAuthError):
            return Fault("unavailable", f"Google refused the credentials; {_LOG_IN}: {error}")
        return super().explain(error)


def _region() -> str:
    return variable("CLOUD_ML_REGION") or "global"


def _credentials() -> tuple[Any, str]:
    import google.auth
    from google.auth.exceptions import GoogleAuthError

    try:
        credentials, project = google.auth.default(scopes=_SCOPES)
    except GoogleAuthError as error:
        raise Fault("unavailable", faults.scrubbed(f"no Google credentials; {_LOG_IN}: {error}")) from None
    return credentials, project or ""
