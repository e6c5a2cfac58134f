"""The services of docker-compose.yml as processes, with the file's own commands and settings.

Each service has a loopback address in place of its container's, and a folder for each volume.
Every port is shifted by the same amount, clear of any server that the developer is running.
"""

import json
import os
import random
import re
import secrets
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tests.support.operating import started, until

ROOT = Path(__file__).parents[2]
SHIFT = 12000  # SeaweedFS adds 10000 for gRPC, which must stay below the ephemeral ports
# OpenBLAS's settings choose its kernels, and so the last bits of the numbers that tests compare.
INHERITED = re.compile("PATH|PYTHONPATH|LANG|OMP_NUM_THREADS|OPENBLAS_.*")
# Without this, a client that lacked its keys would ask a cloud's metadata service for some.
OFFLINE = {"AWS_EC2_METADATA_DISABLED": "true"}


def configuration(folder, **settings):
    """`docker-compose config` for .env.example with `settings` added. It needs no engine."""
    example = (ROOT / ".env.example").read_text()
    (folder / ".env").write_text(example + "".join(f"{k}='{v}'\n" for k, v in settings.items()))
    command = ["docker-compose", "--env-file", folder / ".env", "--profile", "dask", "config"]
    env = {"PATH": os.environ["PATH"], "HOME": folder, "DOCKER_HOST": f"unix://{folder}/no-engine"}
    return subprocess.run(
        [*command, "--format", "json"], cwd=ROOT, env=env, capture_output=True, text=True
    )


def new_secrets():
    empty = re.findall(r"(?m)^(\w+)=$", (ROOT / ".env.example").read_text())
    return {name: secrets.token_hex(24) for name in empty}


class Stack:
    def __init__(self, folder, **settings):
        self.folder, self.secrets = folder, new_secrets()
        parsed = configuration(folder, **self.secrets, **settings)
        assert not parsed.returncode, parsed.stderr
        self.config = json.loads(parsed.stdout)
        self.services = self.config["services"]
        net = f"127.{random.randrange(1, 255)}.{random.randrange(255)}"
        self.hosts = {name: f"{net}.{number}" for number, name in enumerate(self.services, 2)}
        self.running = {}

    def published(self, name):
        """The host and port that stand for a service's port on the machine."""
        [port] = self.services[name]["ports"]
        return f"{self.hosts[name]}:{port['target'] + SHIFT}"

    def log(self, name):
        return self.folder / f"{name}.log"

    def up(self, *names):
        """Start services, each once those that it depends on are ready, and wait for them all."""
        wanted, starts = list(names), {}
        for name in wanted:
            wanted += self.services[name].get("depends_on", {})

        def start(name):
            for needed in self.services[name].get("depends_on", {}):
                until(lambda needed=needed: starts.get(needed)).result()
            if name not in self.running:
                self._start(name)

        with ThreadPoolExecutor(len(wanted)) as pool:
            starts |= {name: pool.submit(start, name) for name in set(wanted)}
        for future in starts.values():
            future.result()

    def stop(self, name):
        self.running.pop(name).close()

    def down(self):
        for name in reversed(list(self.running)):
            self.stop(name)

    def _start(self, name):
        service, home = self.services[name], self.folder / name
        home.mkdir(exist_ok=True)
        given = {key: self._here(name, text) for key, text in service["environment"].items()}
        inherited = {
            k: value if INHERITED.fullmatch(k) else None for k, value in os.environ.items()
        }
        env = inherited | OFFLINE | {"HOME": str(home)} | given
        command, options = [self._here(name, part) for part in service["command"]], {}
        if name == "postgres":
            options = self._enter_postgres(home, env)
        elif name == "s3":
            command, options = ["weed", *command], {"grace": 0}
        folder = self._here(name, service.get("working_dir", "/home/bearingflow"))
        ending = self.running[name] = ExitStack()
        processes = [
            ending.enter_context(started(folder, self.log(name), *command, env=env, **options))
            for _ in range(service.get("deploy", {}).get("replicas", 1))
        ]

        def healthy():
            assert all(each.poll() is None for each in processes), self.log(name).read_text()
            return not subprocess.run(self._check(name), capture_output=True).returncode

        if "healthcheck" in service:
            until(healthy, pause=0.5)
        else:
            assert processes[0].wait(300) == 0, self.log(name).read_text()

    def _check(self, name):
        kind, *command = (self._here(name, p) for p in self.services[name]["healthcheck"]["test"])
        assert kind == "CMD"
        if command[0] == "wget":  # which the image has, and this machine need not
            return [sys.executable, "-c", f"import urllib.request as r; r.urlopen({command[-1]!r})"]
        return command

    def _here(self, name, text):
        """What a text in a service's definition stands for on this machine."""
        service = self.services[name]

        def peer(found):
            assert self.services[found[0]]["networks"].keys() & service["networks"].keys()
            return self.hosts[found[0]]

        text = re.sub(r"\b\d{4}\b", lambda port: str(int(port[0]) + SHIFT), text)
        text = re.sub(r"0\.0\.0\.0|127\.0\.0\.1(?!:\*)", self.hosts[name], text)
        text = re.sub(rf"(?<![\w-])({'|'.join(self.hosts)})(?=:[\d*])", peer, text)
        places = {"/home/bearingflow": self.folder / name}
        for volume in service.get("volumes", []):
            bound = volume["type"] == "bind"
            places[volume["target"]] = volume["source"] if bound else self.folder / name
        return re.sub(rf"(?<![^=])({'|'.join(places)})\b", lambda at: str(places[at[0]]), text)

    def _enter_postgres(self, home, env):
        """What the image's entry point does with an empty volume. PostgreSQL refuses root."""
        options = {"user": "nobody"} if os.geteuid() == 0 else {}
        env["PGDATA"] = str(home / "data")
        (home / "password").write_text(env["POSTGRES_PASSWORD"])
        if options:
            for path in (home, home / "password"):
                shutil.chown(path, "nobody")
        how = {"cwd": home, "env": {k: v for k, v in env.items() if v}, "check": True, **options}
        initdb = ["initdb", "--no-sync", "--encoding=UTF8", "--auth=scram-sha-256"]
        subprocess.run([*initdb, "--pwfile=password", "-U", env["POSTGRES_USER"]], **how)
        with (home / "data/postgresql.conf").open("a") as settings:
            settings.write("unix_socket_directories = ''\n")
        for script in self.services["postgres"]["configs"]:
            assert script["target"].startswith("/docker-entrypoint-initdb.d/")
            sql = self.config["configs"][script["source"]]["content"]
            subprocess.run(["postgres", "--single", "postgres"], input=sql.encode(), **how)
        return options
