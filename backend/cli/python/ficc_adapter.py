"""Hosts a scheduler provider written for FICC as an ordering provider for Tally.

Usage: ficc_adapter.py NAME [CONFIGURATION.json]

`tally provider ficc` carries a copy of this file. It needs only Python 3.10.
"""

import json
import os
import sys
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Protocol, TextIO

GROUP = "ficc.scheduler"
API_VERSION = 1
ID_FIELDS = ("id", "job_id", "project_id")

Object = dict[str, Any]


class Provider(Protocol):
    """What a provider's `create` returns."""

    def select(self, request: Object) -> object:
        """Return the ids of the pending jobs that should start, in order."""

    def close(self) -> None:
        """Release whatever it holds."""


class SetupError(Exception):
    """A mistake of the operator's, for which a traceback would be no help."""


def take_channel() -> tuple[TextIO, TextIO]:
    """Keep standard input and output for the protocol alone.

    Moving the descriptors covers C code and child processes as well as `print`.
    """
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


def read_configuration(path: str) -> Object:
    """Return the JSON object in a file."""
    try:
        configuration = json.loads(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        raise SetupError(f"cannot read {path}: {error}") from error
    if not isinstance(configuration, dict):
        raise SetupError(f"{path} must hold a JSON object")
    return configuration


def create(name: str, configuration: Object) -> Provider:
    """Return a new instance of the installed provider of this name."""
    installed = entry_points(group=GROUP)
    matches = list(installed.select(name=name))
    if not matches:
        known = ", ".join(sorted(installed.names)) or "none"
        raise SetupError(f"{sys.executable} has no provider {name!r} in {GROUP}; it has: {known}")
    if len(matches) > 1:
        raise SetupError(f"{len(matches)} packages offer a provider {name!r}; keep one")
    module = matches[0].load()
    version = getattr(module, "API_VERSION", None)
    if version != API_VERSION:
        raise SetupError(f"the provider {name!r} has API_VERSION {version!r}, not {API_VERSION}")
    provider: Provider = module.create(configuration)
    return provider


def ficc_id(number: int) -> str:
    """Return an id as FICC has them: a string, padded so that it sorts as the number does."""
    return f"{number:032d}"


def with_ficc_ids(record: Object) -> Object:
    """Return a pending job or an active attempt as FICC would send it."""
    return {key: ficc_id(value) if key in ID_FIELDS else value for key, value in record.items()}


def answer(provider: Provider, request: Object) -> object:
    """Return the provider's order in Tally's ids. Anything else is left for Tally to refuse."""
    numbers = {ficc_id(job["id"]): job["id"] for job in request["pending"]}
    lists = {key: list(map(with_ficc_ids, request[key])) for key in ("pending", "active")}
    order = provider.select(request | lists)
    if not isinstance(order, list):
        return order
    return [numbers.get(item, item) if isinstance(item, str) else item for item in order]


def serve(arguments: list[str]) -> None:
    """Answer each request, and close the provider when they end or it fails."""
    if len(arguments) not in (1, 2):
        raise SetupError("give a provider's name, and at most one file that configures it")
    requests, replies = take_channel()
    name, *path = arguments
    provider = create(name, read_configuration(path[0]) if path else {})
    try:
        for line in requests:
            print(json.dumps(answer(provider, json.loads(line))), file=replies, flush=True)
    finally:
        provider.close()


if __name__ == "__main__":
    try:
        serve(sys.argv[1:])
    except SetupError as error:
        sys.exit(f"error: {error}")
