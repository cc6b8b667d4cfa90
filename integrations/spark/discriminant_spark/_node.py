"""Runs the bundled script in Node. src/spark/frames.ts defines the frames on its stdin and stdout."""

import contextlib
import functools
import hashlib
import importlib.resources
import json
import os
import re
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import IO, Any

from ._errors import DiscriminantError

MIN_NODE_VERSION = 26
NODE_VARIABLE = "DISCRIMINANT_NODE"
FRAME_HEADER = struct.Struct("<?Q")
PIPE_BYTES = 2**20
MAX_STDERR_LENGTH = 2000
SCRIPT = importlib.resources.files(__package__) / "spark.mjs"


def create_setup_error(expected: str, received: str, hint: str) -> DiscriminantError:
    message = (
        f"Cannot run discriminant_spark on host {socket.gethostname()}: expected {expected}, found {received}. {hint}"
    )
    return DiscriminantError("WORKER_FAILED", message, {"expected": expected, "received": received})


@functools.cache
def find_node(configured_path: str | None) -> str:
    """Returns `configured_path`, or else the first recent `node` beside Python or on PATH. Failures are not cached."""
    candidates = (
        [configured_path] if configured_path else [os.path.join(os.path.dirname(sys.executable), "node"), "node"]
    )
    received = f"no executable {configured_path}" if configured_path else "no node on PATH"
    for path in filter(None, map(shutil.which, candidates)):
        try:
            output = subprocess.run(
                [path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
            ).stdout
        except OSError:
            output = ""
        version = re.match(r"v(\d+)[\d.]*", output)
        if version and int(version[1]) >= MIN_NODE_VERSION:
            return path
        received = f"{version[0] if version else 'no working Node'} at {path}"
    hint = (
        f"Install it on the driver and on every executor, or give its path in the environment variable {NODE_VARIABLE} "
        f"(for executors, spark.executorEnv.{NODE_VARIABLE})."
    )
    raise create_setup_error(f"Node {MIN_NODE_VERSION} or later", received, hint)


@functools.cache
def get_build_id() -> str:
    if not SCRIPT.is_file():
        raise create_setup_error(f"the script {SCRIPT}", "no file", "Run `npm run build`, then install the package.")
    return hashlib.sha256(SCRIPT.read_bytes()).hexdigest()[:12]


class NodeProcess:
    def __init__(self, process: subprocess.Popen[bytes], stderr: IO[bytes]) -> None:
        self._process, self._stderr = process, stderr

    def write(self, payload: Any) -> None:
        """Writes any bytes-like object as one frame. Raises the process's error if it has exited."""
        try:
            self._process.stdin.write(FRAME_HEADER.pack(False, len(payload)))
            self._process.stdin.write(payload)
            self._process.stdin.flush()
        except BrokenPipeError:
            self.read()
            raise

    def write_json(self, value: Any) -> None:
        self.write(json.dumps(value).encode())

    def write_list(self, payloads: list[bytes]) -> None:
        self.write_json(len(payloads))
        for payload in payloads:
            self.write(payload)

    def close_input(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.close()

    def read(self) -> bytes:
        """Returns the next frame. Raises DiscriminantError for an error frame, and RuntimeError if Node crashed."""
        is_error, length = FRAME_HEADER.unpack(self._read_bytes(FRAME_HEADER.size))
        payload = self._read_bytes(length)
        if is_error:
            raise DiscriminantError(**json.loads(payload)) from None
        return payload

    def read_json(self) -> Any:
        return json.loads(self.read())

    def _read_bytes(self, length: int) -> bytes:
        payload = self._process.stdout.read(length)
        if len(payload) == length:
            return payload
        status = self._process.wait()
        self._stderr.seek(0)
        stderr = self._stderr.read().decode(errors="replace")[-MAX_STDERR_LENGTH:]
        raise RuntimeError(f"Node exited with status {status} on host {socket.gethostname()}. {stderr}".rstrip())


@contextlib.contextmanager
def start_node(command: str, build_id: str) -> Iterator[NodeProcess]:
    """Runs one command of the script. `build_id` is the driver's, since tasks and results have no stable format."""
    if get_build_id() != build_id:
        hint = "Install the same wheel on the driver and on every executor."
        raise create_setup_error(f"the driver's build {build_id}", f"build {get_build_id()}", hint)
    node_path = find_node(os.environ.get(NODE_VARIABLE))
    with importlib.resources.as_file(SCRIPT) as script_path, tempfile.TemporaryFile() as stderr:
        process = subprocess.Popen(
            [node_path, script_path, command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr
        )
        node = NodeProcess(process, stderr)
        try:
            enlarge_pipe(process.stdin)
            yield node
        finally:
            process.kill()
            node.close_input()
            process.stdout.close()
            process.wait()


def enlarge_pipe(pipe: IO[bytes]) -> None:
    """Reduces context switches on Linux. Popen's `pipesize` would raise where the user's pipe quota is used up."""
    with contextlib.suppress(ImportError, AttributeError, OSError):
        import fcntl

        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
