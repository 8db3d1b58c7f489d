"""A real Gitea on the loopback address."""

import os
import re
import secrets
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx

from sandbox import outside_tool

SETTINGS = """\
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[api]
MAX_RESPONSE_ITEMS = 2
"""


@dataclass
class GiteaProject:
    api: str
    git_url: str
    project_path: str
    tokens: dict
    kind = "gitea"


@dataclass
class Gitea:
    origin: str
    tokens: dict

    def new_project(self):
        name, api = f"model-{secrets.token_hex(4)}", f"{self.origin}/api/v1"
        headers = {"Authorization": f"Bearer {self.tokens['person']}"}
        with httpx.Client(base_url=api, headers=headers, timeout=60) as person:
            person.post("/user/repos", json={"name": name, "private": True}).raise_for_status()
            path = f"/repos/person/{name}"
            person.put(f"{path}/collaborators/bot", json={"permission": "write"}).raise_for_status()
        return GiteaProject(api, f"{self.origin}/person/{name}.git", path, self.tokens)


def wait_for(condition):
    for _ in range(600):
        with suppress(httpx.TransportError):
            if found := condition():
                return found
        time.sleep(0.2)
    raise TimeoutError


@contextmanager
def running_gitea(folder):
    command = [outside_tool("gitea"), "-c", folder / "app.ini", "-w", folder]
    env = {"HOME": str(folder), "PATH": os.environ["PATH"]}
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "app.ini").write_text(SETTINGS.format(port=port))

    def run(words):
        return subprocess.check_output([*command, *words.split()], env=env, text=True)

    def token(user, name, scopes):
        words = f"admin user generate-access-token -u {user} -t {name} --scopes {scopes} --raw"
        # Gitea may log to the same stream.
        return re.search(r"(?m)^[0-9a-f]{40}$", run(words))[0]

    run("migrate")
    for user in ("bot", "person"):
        account = f"--username {user} --email {user}@example.invalid --random-password"
        run(f"admin user create {account} --must-change-password=false")
    tokens = {
        "bot": token("bot", "write", "write:repository,write:issue"),
        "reader": token("bot", "read", "read:repository,read:issue"),
        "person": token("person", "all", "all"),
    }
    with (folder / "log").open("w") as log:
        server = subprocess.Popen([*command, "web"], env=env, stdout=log, stderr=log)
    try:
        origin = f"http://127.0.0.1:{port}"
        wait_for(lambda: httpx.get(f"{origin}/api/healthz").is_success)
        yield Gitea(origin, tokens)
    finally:
        server.kill()
        server.wait()
