"""Refusing a request that is too large to answer in bounded memory, before it is held."""

import asyncio
import csv
import io
import json
from collections.abc import Awaitable, Callable, MutableMapping
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

Message: TypeAlias = MutableMapping[str, Any]
Receive: TypeAlias = Callable[[], Awaitable[Message]]
Send: TypeAlias = Callable[[Message], Awaitable[None]]

_CELLS_PER_MEGABYTE = 100_000
_SMALL_BYTES, _SMALL_CELLS = 65_536, 20_000
_SILENT_SECONDS = 30
_TABLES = ("dataframe_records", "dataframe_split", "instances", "inputs")


@dataclass(frozen=True)
class RequestLimit:
    """How large a request may be. A small body can hold many rows, so its cells count too."""

    megabytes: float
    answer_columns: int

    @property
    def body_bytes(self) -> int:
        return round(self.megabytes * 1e6)

    def rows(self, columns: int) -> int:
        """The most rows of this many columns. One is always allowed."""
        return max(int(self.megabytes * _CELLS_PER_MEGABYTE / (columns + self.answer_columns)), 1)


class LimitedApp:
    """An ASGI app that answers 413 to a request over the limit, and hands the others to `app`.

    Large requests are read and answered one at a time. Small ones do not wait for them.
    """

    def __init__(self, app: Any, limit: RequestLimit) -> None:
        self._app, self._limit, self._turn = app, limit, asyncio.Lock()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        unread, is_read = list[Message](), False

        async def noting_the_end() -> Message:
            nonlocal is_read
            message = unread.pop() if unread else await receive()
            is_read = not message.get("more_body")
            return message

        try:
            async with AsyncExitStack() as turn:
                body = await self._accepted(dict(scope["headers"]), noting_the_end, turn)
                unread.append({"type": "http.request", "body": body})
                await self._app(scope, noting_the_end, send)
        except _RefusedError as refusal:
            await refusal.answer(send)
            # A client that is still sending would find the connection reset, and miss the answer.
            with suppress(_RefusedError):
                while not is_read:
                    await _next_part(noting_the_end)
            await send({"type": "http.response.body"})

    async def _accepted(
        self, headers: dict[bytes, bytes], receive: Receive, turn: AsyncExitStack
    ) -> bytes:
        """The request's body. For a large one, `turn` holds the lock from then on."""
        limit, body, more = self._limit, bytearray(), True
        too_long = _too_large(f"A request may be at most {limit.megabytes:g} MB.")
        if int(headers.get(b"content-length", 0)) > limit.body_bytes:
            raise too_long
        while more:
            was_small = len(body) <= _SMALL_BYTES
            part, more = await _next_part(receive)
            body += part
            if len(body) > limit.body_bytes:
                raise too_long
            if was_small and len(body) > _SMALL_BYTES:
                await turn.enter_async_context(self._turn)
        whole, kind = bytes(body), headers.get(b"content-type", b"").partition(b";")[0].strip()
        is_small = len(whole) <= _SMALL_BYTES
        measure = partial(_shape, whole, kind, limit)
        rows, columns, unpacked = measure() if is_small else await asyncio.to_thread(measure)
        if unpacked > limit.body_bytes:
            raise too_long
        if rows > (most := limit.rows(columns)):
            raise _too_large(f"A request with {columns:,} columns may have {most:,} rows at most.")
        if is_small and rows * (columns + limit.answer_columns) > _SMALL_CELLS:
            await turn.enter_async_context(self._turn)
        return whole


class _RefusedError(Exception):
    """A request that is not handed on, with the HTTP status and the words that say why."""

    def __init__(self, status: int, code: str, message: str) -> None:
        self.status, self.content = status, {"error_code": code, "message": message}

    async def answer(self, send: Send) -> None:
        """Send the whole answer, in the form of MLflow's errors, but do not end the response."""
        body = json.dumps(self.content).encode()
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": self.status, "headers": headers})
        await send({"type": "http.response.body", "body": body, "more_body": True})


def _too_large(limit: str) -> _RefusedError:
    cure = "Send the rows in batches, use `pilah predict`, or raise `serve --max-megabytes`."
    return _RefusedError(413, "REQUEST_LIMIT_EXCEEDED", f"{limit} {cure}")


async def _next_part(receive: Receive) -> tuple[bytes, bool]:
    """A further part of the body, and whether more follow. A stalled upload loses its turn."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_SILENT_SECONDS):
            if (message := await receive())["type"] == "http.request":
                return message.get("body", b""), message.get("more_body", False)
    raise _RefusedError(408, "BAD_REQUEST", "The request's body stopped arriving.")


def _shape(body: bytes, kind: bytes, limit: RequestLimit) -> tuple[int, int, int]:
    """The rows and columns of the table in a body, and the bytes that it unpacks to.

    A body that cannot be read has no rows here. MLflow then says what is wrong with it.
    """
    with suppress(Exception):
        if kind == b"text/csv":
            return *_csv_shape(body), len(body)
        if kind == b"application/json":
            request = json.loads(body)
            table = next(request[key] for key in _TABLES if key in request)
            return *_json_shape(table["data"] if "dataframe_split" in request else table), len(body)
        if body.startswith(b"PAR1"):
            return _parquet_shape(body, limit)
    return 0, 0, len(body)


def _csv_shape(body: bytes) -> tuple[int, int]:
    """If the csv module cannot read it, every line counts as a row."""
    try:
        rows = csv.reader(io.StringIO(body.decode(errors="replace"), newline=""))
        columns = len(next(rows))
        return sum(map(bool, rows)), columns
    except csv.Error:
        first = body.partition(b"\n")[0]
        return max(body.count(b"\n"), body.count(b"\r")), first.count(b",") + 1


def _parquet_shape(body: bytes, limit: RequestLimit) -> tuple[int, int, int]:
    """A string that many rows share is stored once, but is unpacked for each of them."""
    import pyarrow as pa
    from pyarrow import compute, parquet

    about = parquet.read_metadata(io.BytesIO(body))
    size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
    if about.num_rows > limit.rows(about.num_columns) or size > limit.body_bytes:
        return about.num_rows, about.num_columns, size
    file = parquet.ParquetFile(io.BytesIO(body), read_dictionary=about.schema.names)
    parts = (part for column in file.read().columns for part in column.chunks)
    coded = (part for part in parts if pa.types.is_dictionary(part.type))
    lengths = (compute.binary_length(part.dictionary).take(part.indices) for part in coded)
    strings = sum(compute.sum(each).as_py() or 0 for each in lengths)
    return about.num_rows, about.num_columns, max(size, strings)


def _json_shape(table: Any) -> tuple[int, int]:
    if isinstance(table, dict):
        return max(len(v) if isinstance(v, list | dict) else 1 for v in table.values()), len(table)
    # Each key that any record has becomes a column of all of them.
    keys = {key for row in table if isinstance(row, dict) for key in row}
    return len(table), max(len(keys), *(len(row) if isinstance(row, list) else 1 for row in table))
