"""A reply as the events of each API: those before its text, one for each piece of text, and those after."""

import base64
import json
import struct
import zlib

_ERROR_NAMES = {
    400: ("invalid_request_error", "invalid_request_error"),
    401: ("authentication_error", "invalid_api_key"),
    402: ("billing_error", "insufficient_quota"),
    403: ("permission_error", "permission_denied"),
    404: ("not_found_error", "model_not_found"),
    408: ("timeout_error", "timeout"),
    409: ("conflict_error", "conflict"),
    429: ("rate_limit_error", "rate_limit_exceeded"),
    529: ("overloaded_error", "server_is_overloaded"),
}


class Wire:
    media = "text/event-stream; charset=utf-8"

    def __init__(self, reply, model="", serial=0):
        self.reply, self.model, self.serial = reply, model, serial
        self.text = reply.content if isinstance(reply.content, str) else json.dumps(reply.content, ensure_ascii=False)
        self.calls = [
            (f"call_{serial}_{number}", name, given if isinstance(given, str) else json.dumps(given))
            for number, (name, given) in enumerate(reply.calls)
        ]

    @staticmethod
    def encode(event):
        if isinstance(event, str):
            return f"data: {event}\n\n".encode()
        return ((f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n").encode()

    def events(self):
        return [*self.opening(), self.piece(self.text), *self.closing()]

    def flood(self, of, text):
        """The events that start a reply, and last the one that repeats."""
        yield from self.opening()
        yield from [self.piece(text)] if of == "text" else getattr(self, of)(text)

    @staticmethod
    def error_body(code, message, name):
        name = name or _ERROR_NAMES.get(code, ("", "server_error"))[1]
        return {"error": {"message": message, "type": name, "code": name, "param": None}}

    def error_event(self, code, message, name):
        return self.error_body(code, message, name)


class Messages(Wire):
    def opening(self):
        reply = self.reply
        usage = {
            "input_tokens": reply.input_tokens - reply.cached_tokens,
            "cache_read_input_tokens": reply.cached_tokens,
            "output_tokens": 1,
        }
        message = {"id": f"msg_{self.serial}", "type": "message", "role": "assistant", "model": self.model}
        yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None, "usage": usage}}
        yield {"type": "ping"}
        self.index = -1
        if reply.reasoning:
            yield from self.reasoning(reply.reasoning)
            yield self._delta(type="signature_delta", signature=f"sealed-{self.serial}")
            yield self._stop()
        yield self._start(type="text", text="")

    def piece(self, text):
        return self._delta(type="text_delta", text=text)

    def reasoning(self, text):
        yield self._start(type="thinking", thinking="", signature="")
        yield self._delta(type="thinking_delta", thinking=text)

    def arguments(self, text):
        yield self._start(type="tool_use", id="call", name="read_file", input={})
        yield self._delta(type="input_json_delta", partial_json=text)

    def closing(self):
        yield self._stop()
        for call_id, name, arguments in self.calls:
            yield self._start(type="tool_use", id=call_id, name=name, input={})
            for half in (arguments[:5], arguments[5:]):
                yield self._delta(type="input_json_delta", partial_json=half)
            yield self._stop()
        reasons = {"end": "tool_use" if self.calls else "end_turn", "cap": "max_tokens", "filter": "refusal"}
        delta = {"stop_reason": reasons.get(self.reply.stop, self.reply.stop), "stop_sequence": None}
        delta["stop_details"] = self.reply.stop_details
        yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": self.reply.output_tokens}}
        yield {"type": "message_stop"}

    def whole(self):
        first, *_, ending, _ = self.events()
        uses = [
            {"type": "tool_use", "id": id, "name": name, "input": json.loads(text)} for id, name, text in self.calls
        ]
        usage = first["message"]["usage"] | ending["usage"]
        return (
            first["message"]
            | ending["delta"]
            | {"content": [{"type": "text", "text": self.text}, *uses], "usage": usage}
        )

    def _start(self, **block):
        self.index += 1
        return {"type": "content_block_start", "index": self.index, "content_block": block}

    def _delta(self, **delta):
        return {"type": "content_block_delta", "index": self.index, "delta": delta}

    def _stop(self):
        return {"type": "content_block_stop", "index": self.index}

    @staticmethod
    def error_body(code, message, name):
        name = "billing_error" if name == "insufficient_quota" else name or _ERROR_NAMES.get(code, ("api_error",))[0]
        return {"type": "error", "error": {"type": name, "message": message}}


class Responses(Wire):
    def opening(self):
        self.items, self.sequence = [], 0
        yield self._event("created", response=self._response("in_progress"))
        if self.reply.reasoning:
            yield from self.reasoning(self.reply.reasoning)
            sealed = {"id": f"rs_{self.serial}", "encrypted_content": f"sealed-{self.serial}"}
            summary = [{"type": "summary_text", "text": self.reply.reasoning}]
            yield self._item("done", {"type": "reasoning", "summary": summary, **sealed})
        self.message = {"type": "message", "id": f"msg_{self.serial}", "role": "assistant", "content": []}
        if self.text or not self.calls:
            yield self._item("added", self.message | {"status": "in_progress"})

    def piece(self, text):
        kind = "refusal" if self.reply.stop == "refusal" else "output_text"
        place = {"item_id": self.message["id"], "output_index": len(self.items), "content_index": 0}
        return self._event(f"{kind}.delta", delta=text, logprobs=[], **place)

    def reasoning(self, text):
        place = {"item_id": f"rs_{self.serial}", "output_index": len(self.items), "summary_index": 0}
        yield self._item("added", {"type": "reasoning", "id": place["item_id"], "summary": []})
        yield self._event("reasoning_summary_part.added", part={"type": "summary_text", "text": ""}, **place)
        yield self._event("reasoning_summary_text.delta", delta=text, **place)

    def arguments(self, text):
        call = {"type": "function_call", "id": "fc", "call_id": "call", "name": "read_file", "arguments": ""}
        yield self._item("added", call)
        yield self._event("function_call_arguments.delta", delta=text, item_id="fc", output_index=len(self.items))

    def closing(self):
        reply = self.reply
        if self.text or not self.calls:
            said = {"type": "output_text", "text": self.text, "annotations": []}
            part = {"type": "refusal", "refusal": self.text} if reply.stop == "refusal" else said
            yield self._item("done", self.message | {"status": "completed", "content": [part]})
        for call_id, name, arguments in self.calls:
            call = {"id": f"fc_{call_id}", "call_id": call_id, "name": name, "arguments": arguments}
            yield from self._whole({"type": "function_call", "status": "completed", **call})
        usage = {
            "input_tokens": reply.input_tokens,
            "input_tokens_details": {"cached_tokens": reply.cached_tokens, "cache_write_tokens": 0},
            "output_tokens": reply.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": reply.input_tokens + reply.output_tokens,
        }
        reasons = {"end": None, "refusal": None, "cap": "max_output_tokens", "filter": "content_filter"}
        reason = reasons.get(reply.stop, reply.stop)
        status = "incomplete" if reason else "completed"
        ending = {"usage": usage, "incomplete_details": {"reason": reason} if reason else None}
        yield self._event(status, response=self._response(status) | ending)

    def whole(self):
        return self.events()[-1]["response"]

    def _response(self, status):
        names = {"id": f"resp_{self.serial}", "object": "response", "model": self.model}
        return names | {"created_at": 0, "status": status, "output": list(self.items), "error": None}

    def _whole(self, item):
        return self._item("added", item), self._item("done", item)

    def _item(self, moment, item):
        event = self._event(f"output_item.{moment}", output_index=len(self.items), item=item)
        if moment == "done":
            self.items.append(item)
        return event

    def _event(self, kind, **fields):
        self.sequence += 1
        return {"type": f"response.{kind}", "sequence_number": self.sequence, **fields}

    def error_event(self, code, message, name):
        return self.error_body(code, message, name)["error"] | {"type": "error"}


class Chat(Wire):
    def opening(self):
        yield self._chunk({"role": "assistant", "content": ""})
        if self.reply.reasoning:
            yield from self.reasoning(self.reply.reasoning)

    def reasoning(self, text):
        yield self._chunk({"reasoning_content": text})

    def arguments(self, text):
        yield self._chunk({"tool_calls": [{"index": 0, "function": {"arguments": text}}]})

    def piece(self, text):
        return self._chunk({"refusal" if self.reply.stop == "refusal" else "content": text})

    def closing(self):
        reply = self.reply
        for index, (call_id, name, arguments) in enumerate(self.calls):
            first = {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments[:5]}}
            for part in (first, {"function": {"arguments": arguments[5:]}}):
                yield self._chunk({"tool_calls": [{"index": index, **part}]})
        end = "tool_calls" if self.calls else "stop"
        reasons = {"end": end, "refusal": "stop", "cap": "length", "filter": "content_filter"}
        yield self._chunk({}, reasons.get(reply.stop, reply.stop))
        usage = {
            "prompt_tokens": reply.input_tokens,
            "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
            "completion_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
        }
        yield self._chunk({}) | {"choices": [], "usage": usage}
        yield "[DONE]"

    def whole(self):
        *_, ending, counts, _ = self.events()
        calls = [{"id": id, "function": {"name": name, "arguments": text}} for id, name, text in self.calls]
        message = {"content": self.text, "reasoning_content": self.reply.reasoning, "tool_calls": calls}
        return counts | {"choices": [{"message": message, "finish_reason": ending["choices"][0]["finish_reason"]}]}

    def _chunk(self, delta, reason=None):
        names = {"id": f"chatcmpl-{self.serial}", "object": "chat.completion.chunk", "model": self.model}
        return names | {"created": 0, "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}


class Ollama(Wire):
    media = "application/x-ndjson"

    @staticmethod
    def encode(event):
        return json.dumps(event, ensure_ascii=False).encode() + b"\n"

    def opening(self):
        if self.reply.reasoning:
            yield from self.reasoning(self.reply.reasoning)

    def reasoning(self, text):
        yield self._line(thinking=text)

    def arguments(self, text):
        yield self._line(tool_calls=[{"function": {"name": "read_file", "arguments": {"path": text}}}])

    def piece(self, text):
        return self._line(content=text)

    def closing(self):
        reply = self.reply
        for call_id, name, arguments in self.calls:
            yield self._line(
                tool_calls=[{"id": call_id, "function": {"name": name, "arguments": json.loads(arguments)}}]
            )
        counts = {"prompt_eval_count": reply.input_tokens, "eval_count": reply.output_tokens}
        reason = {"end": "stop", "cap": "length"}.get(reply.stop, reply.stop)
        yield self._line() | {"done": True, "done_reason": reason, **counts}

    def _line(self, **message):
        return {"model": self.model, "message": {"role": "assistant", "content": "", **message}, "done": False}

    @staticmethod
    def error_body(code, message, name):
        return {"error": message}

    def error_event(self, code, message, name):
        return {"error": message, "status": code}


class Bedrock(Messages):
    """The Messages events, each in a frame of AWS's binary stream."""

    media = "application/vnd.amazon.eventstream"

    @staticmethod
    def encode(event):
        if event["type"] == "error":
            names, payload = {":message-type": "exception", ":exception-type": event["name"]}, event
        else:
            names = {":message-type": "event", ":event-type": "chunk"}
            payload = {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}
        headers = b"".join(
            bytes([len(name)]) + name.encode() + struct.pack("!BH", 7, len(value)) + value.encode()
            for name, value in (names | {":content-type": "application/json"}).items()
        )
        data = json.dumps(payload).encode()
        prelude = struct.pack("!II", 16 + len(headers) + len(data), len(headers))
        frame = prelude + struct.pack("!I", zlib.crc32(prelude)) + headers + data
        return frame + struct.pack("!I", zlib.crc32(frame))

    @staticmethod
    def error_body(code, message, name):
        return {"message": message}

    def error_event(self, code, message, name):
        return {"type": "error", "name": name or "serviceUnavailableException", "message": message}


WIRES = {"anthropic": Messages, "openai": Responses, "chat": Chat, "ollama": Ollama, "bedrock": Bedrock}
