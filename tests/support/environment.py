"""An environment with no real key, address or home in it."""

import os
import re

_DROPPED = re.compile(
    "(ANTHROPIC|OPENAI|DISPUTATIO|CODEX|OLLAMA|LLAMA|GEMINI|OPENROUTER"
    "|AZURE|AWS|GOOGLE|GCLOUD|CLOUDSDK|GCE|CLOUD_ML|XDG|GH|GITHUB|CLAUDE)_|NO_COLOR$"
)


def dropped():
    return [name for name in os.environ if _DROPPED.match(name)]


def scratch_variables(folder):
    """The clouds' SDKs end their search for credentials at these, before a real file or a metadata server."""
    return {
        "DISPUTATIO_HOME": f"{folder}/disputatio",
        "GITHUB_API_URL": "http://127.0.0.1:9",
        "AWS_EC2_METADATA_DISABLED": "true",
        **dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"), os.devnull),
        "NO_GCE_CHECK": "true",
        "GOOGLE_APPLICATION_CREDENTIALS": f"{folder}/none.json",
    }
