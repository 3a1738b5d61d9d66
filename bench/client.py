"""A minimal MCP client, the same for every server. Its clock stops before it parses a reply."""

import json
from abc import ABC, abstractmethod
from http.client import HTTPConnection, HTTPException
from time import perf_counter
from typing import Any, NamedTuple

from bench.processes import Child, Failure

_PROTOCOL = "2025-06-18"
Message = dict[str, Any]


class Reply(NamedTuple):
    seconds: float
    value: Any


class Client(ABC):
    def __init__(self, server: Child) -> None:
        self.server = server
        self._last_id = 0
        about = {"name": "bench", "version": "1"}
        self.request("initialize", protocolVersion=_PROTOCOL, capabilities={}, clientInfo=about)
        self._exchange({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def request(self, method: str, **params: object) -> Reply:
        self._last_id += 1
        message = {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}
        with self.server.deadline():
            seconds, response = self._exchange(message)
        if "error" in response:
            raise Failure(response["error"]["message"])
        return Reply(seconds, response["result"])

    def call(self, tool: str, /, **arguments: object) -> Reply:
        """A tool's structured result, or else the JSON in its first block."""
        seconds, result = self.request("tools/call", name=tool, arguments=arguments)
        text = result["content"][0]["text"]
        if result.get("isError"):
            raise Failure(f"{tool}: {text}")
        return Reply(seconds, result.get("structuredContent") or json.loads(text))

    @abstractmethod
    def _exchange(self, message: Message) -> Reply:
        """Send a message and, unless it is a notification, wait for its response."""


def _answers(response: Message, request: Message) -> bool:
    return response.get("id") == request["id"] and "method" not in response


class StdioClient(Client):
    def _exchange(self, message: Message) -> Reply:
        data = json.dumps(message).encode() + b"\n"
        start = perf_counter()
        try:
            self.server.stdin.write(data)
            self.server.stdin.flush()
        except BrokenPipeError:
            raise self.server.failure() from None
        if "id" not in message:
            return Reply(0, None)
        for line in self.server.stdout:
            seconds = perf_counter() - start
            if _answers(response := json.loads(line), message):
                return Reply(seconds, response)
        raise self.server.failure()


class HttpClient(Client):
    """Streamable HTTP on one kept-alive connection."""

    def __init__(self, server: Child, connection: HTTPConnection, token: str) -> None:
        self._connection = connection
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": _PROTOCOL,
        }
        super().__init__(server)

    def _exchange(self, message: Message) -> Reply:
        data = json.dumps(message).encode()
        start = perf_counter()
        try:
            self._connection.request("POST", "/mcp", data, self._headers)
            response = self._connection.getresponse()
            body = response.read()
        except (OSError, HTTPException) as error:
            raise Failure(f"HTTP: {error}") from error
        seconds = perf_counter() - start
        if response.status >= 300:
            raise Failure(f"HTTP {response.status}: {body.decode()}")
        if session := response.getheader("Mcp-Session-Id"):
            self._headers["Mcp-Session-Id"] = session
        if "id" not in message:
            return Reply(0, None)
        documents = [body]
        if "event-stream" in response.getheader("Content-Type", ""):
            documents = [line[5:] for line in body.splitlines() if line.startswith(b"data: {")]
        for document in map(json.loads, documents):
            if _answers(document, message):
                return Reply(seconds, document)
        raise Failure("HTTP: the reply held no response")
