"""The app starts with private defaults, and from an installed wheel in any folder."""

import shutil
import socket
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from dashboard.command.launcher import streamlit_options
from tests.browser.driver import ROOT, running_app

WATCH = """
import sys

def watch(event, arguments):
    written = event == "open" and arguments[2] & 3 and "__pycache__" not in str(arguments[0])
    if written or event in ("socket.connect", "socket.getaddrinfo"):
        print(event, arguments, file=log, flush=True)

log = open({log!r}, "w")
sys.addaudithook(watch)
"""


def handshake(address, host):
    """Return the status of a WebSocket handshake with this Host header."""
    port = int(address.rpartition(":")[2])
    lines = [
        "GET /_stcore/stream HTTP/1.1",
        f"Host: {host}:{port}",
        f"Origin: http://{host}:{port}",
        "Connection: Upgrade",
        "Upgrade: websocket",
        "Sec-WebSocket-Version: 13",
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==",
    ]
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        return int(connection.recv(64).split()[1])


def test_by_default_the_app_is_local_makes_no_requests_and_writes_no_upload_to_disk(new_visitor, tmp_path):
    log = tmp_path / "watched.log"
    (tmp_path / "sitecustomize.py").write_text(WATCH.format(log=str(log)))
    with running_app(env={"PYTHONPATH": str(tmp_path)}) as (address, process):
        visitor = new_visitor(address).open()
        visitor.upload("large.csv", b"truth,score\n" + b"1,0.75\n0,0.25\n" * 150_000)
        assert visitor.metric("tp") == 150_000
        listening = [c for c in psutil.Process(process.pid).net_connections() if c.status == "LISTEN"]
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        assert (handshake(address, "localhost"), handshake(address, "rebound.example")) == (101, 403)
    assert [line for line in log.read_text().splitlines() if "127.0.0.1" not in line] == []


def test_usage_statistics_are_off():
    config = tomllib.loads((ROOT / "dashboard/.streamlit/config.toml").read_text())
    assert config["browser"]["gatherUsageStats"] is False


def test_an_explicit_host_is_added_to_the_allowed_hosts(monkeypatch):
    monkeypatch.delenv("STREAMLIT_SERVER_ALLOWED_HOSTS", raising=False)
    assert streamlit_options(None, None, browser=True) == []
    options = streamlit_options("team.example", 80, browser=False)
    assert {"--server.address=team.example", "--server.allowedHosts=team.example"} < set(options)
    assert "--server.allowedHosts=*" not in options


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Install the wheel in a fresh environment that shares our dependencies, and return its command."""
    folder = tmp_path_factory.mktemp("wheel")
    unwanted = shutil.ignore_patterns(".venv*", ".git", "build", "*.egg-info", "__pycache__", ".*_cache")
    source = shutil.copytree(ROOT, folder / "source", ignore=unwanted)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
    paths = sysconfig.get_paths(vars={"base": folder / "env", "platbase": folder / "env"})
    python = shutil.which("python", path=paths["scripts"])
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-deps", source], check=True
    )
    shutil.rmtree(source)
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return shutil.which("breakeven", path=paths["scripts"])


def test_the_installed_command_runs_beside_the_users_own_metrics_module(installed, new_visitor, tmp_path):
    (tmp_path / "metrics.py").write_text("raise SystemExit('this is not ours')")
    (tmp_path / "mine.csv").write_text("truth,score\n1,0.9\n1,0.6\n0,0.7\n0,0.2\n")
    done = subprocess.run([installed, "score", "mine.csv"], cwd=tmp_path, capture_output=True, text=True)
    assert "0.750" in done.stdout, done.stderr
    with running_app([installed, "mine.csv", "--no-browser"], cwd=tmp_path) as (address, _):
        visitor = new_visitor(address, color_scheme="dark").open()
        assert visitor.metric("roc_auc") == 0.75
        expect(visitor.page.get_by_test_id("stApp")).to_have_css("background-color", "rgb(17, 21, 28)")
        visitor.choose("Or a sample", "Twenty")
        expect(visitor.page.locator(".be-name")).to_have_text("Twenty emails")
        assert visitor.open("learn-beyond-overlap").page.locator(".be-plot .main-svg").count()
