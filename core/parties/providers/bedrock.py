"""Claude on Amazon Bedrock, with AWS's usual credentials."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from disputatio.core.parties.apis.messages import MessagesProvider, without_custom_headers
from disputatio.core.parties.protocol import Fault, PartySpec
from disputatio.core.parties.provider import variable

_NO_REGION = "no region: set AWS_REGION"
_NO_CREDENTIALS = "no usable AWS credentials: set AWS_PROFILE, AWS_ACCESS_KEY_ID or AWS_BEARER_TOKEN_BEDROCK"


class Bedrock(MessagesProvider):
    kind = "bedrock"
    title = "Amazon Bedrock"
    about = "Claude in your AWS account, with AWS's usual credentials or a Bedrock key. Needs the extra `bedrock`."
    example = "global.anthropic.claude-opus-5-5"
    key_variables = ("AWS_BEARER_TOKEN_BEDROCK",)
    key_is_optional = True
    url_variable = "ANTHROPIC_BEDROCK_BASE_URL"
    settings = {"AWS_REGION": "us-east-1"}
    listed_as = "aws"

    def missing(self, spec: PartySpec) -> str | None:
        if not find_spec("boto3"):
            return "the AWS SDK is not installed: install Disputatio with its extra (pip install '.[bedrock]')"
        has_profiles = Path(variable("AWS_CONFIG_FILE") or "~/.aws/config").expanduser().is_file()
        if not (variable("AWS_REGION") or variable("AWS_DEFAULT_REGION") or has_profiles):
            return _NO_REGION
        return super().missing(spec)

    def endpoint(self, spec: PartySpec) -> str:
        return super().endpoint(spec) or f"https://bedrock-runtime.{self._region()}.amazonaws.com"

    def client(self, spec: PartySpec, key: str, sdk: Any, **options: Any) -> Any:
        headers = without_custom_headers(sdk)
        client = sdk.AsyncAnthropicBedrock(aws_region=self._region(), default_headers=headers, **options)
        client.api_key = key or None  # the SDK would take an empty variable for a key
        return client

    def explain(self, error: Exception) -> Fault | None:
        from botocore.eventstream import ParserError  # type: ignore[import-untyped, unused-ignore]
        from botocore.exceptions import BotoCoreError, ClientError  # type: ignore[import-untyped, unused-ignore]

        if isinstance(error, ParserError):
            return Fault("passing", "Bedrock sent a broken stream")
        found_none = isinstance(error, RuntimeError) and "credentials" in str(error)
        if found_none or isinstance(error, BotoCoreError | ClientError):
            return Fault("unavailable", f"{_NO_CREDENTIALS} ({error})")
        return super().explain(error)

    def _region(self) -> str:
        if region := variable("AWS_REGION") or variable("AWS_DEFAULT_REGION"):
            return region
        from botocore.exceptions import BotoCoreError  # type: ignore[import-untyped, unused-ignore]
        from botocore.session import Session  # type: ignore[import-untyped, unused-ignore]

        try:
            region = Session().get_config_variable("region")
        except BotoCoreError as error:
            raise Fault("unavailable", f"{_NO_REGION} ({error})") from None
        if not region:
            raise Fault("unavailable", _NO_REGION)
        return str(region)
