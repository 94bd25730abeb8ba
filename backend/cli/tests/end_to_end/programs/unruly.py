"""A provider written for FICC, which prints in every way that it can."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

API_VERSION = 1

print("[1] on import")


class Unruly:
    """Puts the highest id first."""

    def __init__(self, closed: Path) -> None:
        self.closed = closed

    def select(self, request: dict[str, Any]) -> list[str]:
        print("[2] from print")
        os.write(1, b"[3] from the descriptor\n")
        # `cat` would eat the requests if it could reach them.
        subprocess.run(["sh", "-c", "cat; echo [4] from a child"], check=True)
        assert sys.stdin.read() == ""
        if not request["pending"]:
            raise LookupError("nothing to choose from")
        records = request["pending"] + request["active"]
        assert all(isinstance(record["project_id"], str) for record in records)
        assert all(isinstance(attempt["job_id"], str) for attempt in request["active"])
        return sorted((job["id"] for job in request["pending"]), reverse=True)

    def close(self) -> None:
        self.closed.write_text("closed")


def create(configuration: dict[str, str]) -> Unruly:
    return Unruly(Path(configuration["closed"]))
