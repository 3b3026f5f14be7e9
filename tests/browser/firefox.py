"""Drive the installed Firefox over WebDriver BiDi, since Playwright supports only its own build."""

import json
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from websockets.sync.client import connect

from tests.browser.driver import LAPTOP, TIMEOUT_MS, free_port

FIREFOX = shutil.which("firefox") or shutil.which("firefox-esr")


def wait_for(attempt):
    """Call `attempt` until it returns a true value, and return that value."""
    end = time.monotonic() + TIMEOUT_MS / 1000
    while not (result := attempt()):
        assert time.monotonic() < end, "Firefox took too long"
        time.sleep(0.1)
    return result


class Window:
    def __init__(self, socket):
        self.socket, self.numbers = socket, count(1)
        self.call("session.new", capabilities={})
        self.context = self.call("browsingContext.create", type="tab")["context"]
        self.call("browsingContext.setViewport", context=self.context, viewport=LAPTOP)

    def call(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.numbers), "method": method, "params": params}))
        answer = json.loads(self.socket.recv(TIMEOUT_MS / 1000))
        assert answer["type"] == "success", answer
        return answer["result"]

    def open(self, address):
        self.call("browsingContext.navigate", context=self.context, url=address, wait="complete")

    def value(self, expression):
        script = {"expression": f"JSON.stringify(({expression}) ?? null)", "awaitPromise": False}
        answer = self.call("script.evaluate", target={"context": self.context}, **script)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def mouse(self, *actions):
        """Perform mouse actions. A pressed button stays down between calls."""
        mouse = {"type": "pointer", "id": "mouse", "actions": [*actions, {"type": "pause", "duration": 100}]}
        self.call("input.performActions", context=self.context, actions=[mouse])


@contextmanager
def firefox():
    port = free_port()

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [
            FIREFOX,
            "--headless",
            "--no-remote",
            "--profile",
            profile,
            f"--remote-debugging-port={port}",
        ]
        with (log := Path(profile, "log")).open("w") as output:
            process = subprocess.Popen(command, stdout=output, stderr=output)
        try:
            wait_for(lambda: "WebDriver BiDi listening" in log.read_text(errors="replace"))
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None) as socket:
                yield Window(socket)
        finally:
            process.terminate()
            process.wait()
