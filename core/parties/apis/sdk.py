"""An API that is reached through a vendor's SDK.

Requests go through the SDKs' `post` as plain data. Their typed methods would walk every prompt against its type and
build a model for every delta, which costs more than the whole gap that is allowed between a reply and the next request.
"""

import importlib
import json
from typing import Any, ClassVar

from disputatio.core.parties.apis.party import HttpParty
from disputatio.core.parties.apis.transport import Transport
from disputatio.core.parties.apis.turn import Json, Turn
from disputatio.core.parties.protocol import ROLE_HEADER, Fault, Request


class SdkParty(HttpParty):
    sdk: ClassVar[str]

    def _open(self, url: str, transport: Transport) -> Any:
        self._sdk = sdk = importlib.import_module(self.sdk)
        options = {
            "base_url": url,
            "http_client": sdk.DefaultAsyncHttpxClient(**transport.options),
            "timeout": transport.options["timeout"],
            "max_retries": 0,
        }
        return self.provider.client(self.spec, self._key, sdk, **options)

    async def _exchange(self, request: Request, body: Json, turn: Turn) -> None:
        import httpx2

        sdk = self._sdk
        try:
            stream = await self._client.post(
                self.path,
                body=body,
                options={"headers": {ROLE_HEADER: request.role}},
                cast_to=object,
                stream=True,
                stream_cls=sdk.AsyncStream[object],
            )
            async with stream:
                await self._read(request, stream.response, stream, turn)
        except sdk.APIStatusError as error:
            raise self._refused(request, error.body, error.status_code, error.response.headers) from None
        except (sdk.APIConnectionError, httpx2.RequestError) as error:
            raise self._lost(error) from None
        except sdk.APIError as error:
            raise self._refused(request, error.body or error.message, None, {}) from None
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise Fault("passing", f"{self._url} sent a broken stream") from None
        except Exception as error:
            raise self.provider.explain(error) or error from None

    async def _close(self, client: Any) -> None:
        await client.close()
