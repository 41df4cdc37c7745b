"""Fixtures that install the rulelab on the PATH into a scratch folder, and talk to it through jupyter_client."""

import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
import pytest
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import KernelManager

Message = dict[str, Any]
TIMEOUT = 30


@pytest.fixture(scope="session")
def root() -> Path:
    return Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def rulelab() -> str:
    path = shutil.which("rulelab")
    assert path, "rulelab is not on the PATH; `make test` builds it and puts it there"
    return os.path.abspath(path)


@pytest.fixture(scope="session", autouse=True)
def jupyter_home(rulelab: str, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """Keeps the tests out of the user's own Jupyter folders."""
    home = tmp_path_factory.mktemp("jupyter")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_DATA_DIR", str(home / "data"))
        patch.setenv("JUPYTER_CONFIG_DIR", str(home / "config"))
        patch.setenv("JUPYTER_PREFER_ENV_PATH", "0")
        patch.setenv("IPYTHONDIR", str(home / "ipython"))
        subprocess.run([rulelab, "install"], check=True, capture_output=True)
        yield home


@dataclass
class Exchange:
    """All that one request brought back."""

    reply: Message
    published: list[Message]

    @property
    def types(self) -> list[str]:
        return [m["content"].get("execution_state", m["msg_type"]) for m in self.published]

    def contents(self, kind: str) -> list[Message]:
        return [m["content"] for m in self.published if m["msg_type"] == kind]

    def text(self, stream: str = "stdout") -> str:
        return "".join(c["text"] for c in self.contents("stream") if c["name"] == stream)

    @property
    def value(self) -> str:
        assert self.reply["status"] == "ok", self.reply
        (result,) = self.contents("execute_result")
        return str(result["data"]["text/plain"])


class Kernel:
    """A running kernel with one client."""

    def __init__(self, manager: KernelManager) -> None:
        self.manager = manager
        self.client: BlockingKernelClient = manager.blocking_client()
        self.client.start_channels(hb=False)
        self.unread: list[Message] = []

    def send(self, kind: str, channel: str = "shell", **content: Any) -> str:
        message = self.client.session.msg(kind, content)
        getattr(self.client, f"{channel}_channel").send(message)
        return str(message["msg_id"])

    def published(self, request: str, until: Callable[[Message], bool]) -> list[Message]:
        """Returns a request's IOPub messages, and keeps those of other requests for later."""
        mine: list[Message] = []
        earlier, self.unread = self.unread, []
        deadline = time.monotonic() + TIMEOUT
        while not (mine and until(mine[-1])):
            m = earlier.pop(0) if earlier else self.client.get_iopub_msg(timeout=max(0, deadline - time.monotonic()))
            (mine if m["parent_header"].get("msg_id") == request else self.unread).append(m)
        self.unread += earlier
        return mine

    def until_idle(self, request: str) -> list[Message]:
        return self.published(request, lambda m: m["content"].get("execution_state") == "idle")

    def finish(self, request: str, channel: str = "shell") -> Exchange:
        reply = getattr(self.client, f"get_{channel}_msg")(timeout=TIMEOUT)
        assert reply["parent_header"]["msg_id"] == request
        return Exchange(reply["content"], self.until_idle(request))

    def ask(self, kind: str, channel: str = "shell", **content: Any) -> Exchange:
        return self.finish(self.send(kind, channel, **content), channel)

    def run(self, code: str, **content: Any) -> Exchange:
        return self.ask("execute_request", code=code, **content)

    def begin(self, code: str) -> str:
        """Starts a cell, and returns once it is running."""
        request = self.send("execute_request", code='fmt.Println("begun")\n' + code)
        self.published(request, lambda m: m["msg_type"] == "stream")
        return request

    def close(self) -> None:
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)


@pytest.fixture
def start_kernel() -> Iterator[Callable[..., Kernel]]:
    """Starts kernels whose managers have the given settings."""
    kernels: list[Kernel] = []

    def start(key: bytes | None = None, **settings: Any) -> Kernel:
        manager = KernelManager(kernel_name="rulelab", **settings)
        if key is not None:
            manager.session.key = key
        manager.start_kernel()
        kernels.append(Kernel(manager))
        return kernels[-1]

    yield start
    for k in kernels:
        k.close()


@pytest.fixture
def kernel(start_kernel: Callable[..., Kernel]) -> Kernel:
    return start_kernel()


@pytest.fixture
def write_notebook(tmp_path: Path) -> Callable[..., Path]:
    """Writes a notebook of code cells. A cell that begins with "// defaults" is tagged as the parameters."""

    def write(*sources: str) -> Path:
        v4: Any = nbformat.v4
        cells = [v4.new_code_cell(s, metadata={"tags": ["parameters"]} if s.startswith("// defaults") else {}) for s in sources]
        spec = {"name": "rulelab", "display_name": "rulelab (Go)", "language": "go"}
        path = tmp_path / "study.ipynb"
        path.write_text(v4.writes(v4.new_notebook(cells=cells, metadata={"kernelspec": spec})), encoding="utf-8")
        return path

    return write
