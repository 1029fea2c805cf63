"""Real PostgreSQL, Redis and RabbitMQ servers, on free loopback ports and scratch folders."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
import redis
from kombu import Connection


class NotInstalledError(Exception):
    pass


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, what, seconds=180, pause=0.1):
    """The condition's first true value. The deadline is generous, since machines get busy."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(pause)
    return value


def _program(name, package, *folders):
    search = os.pathsep.join([*map(str, folders), os.environ.get("PATH", "")])
    if path := shutil.which(name, path=search):
        return path
    raise NotInstalledError(f"{name} is not installed (Debian's package is {package})")


class Server:
    """Use it in a `with` block. `kill` and `start` simulate a crash and a restart."""

    def __init__(self):
        self.port = free_port()
        self.processes = []
        self.account = {}

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="chairside-server-"))
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def prepare(self):
        pass

    def start(self):
        self.launch()
        wait_for(self._is_up, type(self).__name__, pause=0.2)

    def kill(self):
        while self.processes:
            process = self.processes.pop()
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def spawn(self, *command, **variables):
        with (self.folder / "log").open("ab") as log:
            process = subprocess.Popen(
                list(map(str, command)),
                cwd=self.folder,
                env=os.environ | {name: str(value) for name, value in variables.items()},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self.account,
            )
        self.processes.append(process)
        return process

    def _is_up(self):
        if self.processes[-1].poll() is not None:
            raise RuntimeError((self.folder / "log").read_text())
        try:
            self.ping()
        except Exception:
            return False
        return True


class PostgreSQL(Server):
    def prepare(self):
        versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.programs = Path(_program("initdb", "postgresql", *versions)).parent
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        options = ["--username=chairside", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        if self.spawn(self.programs / "initdb", *options, "--no-sync", "data").wait():
            raise RuntimeError((self.folder / "log").read_text())

    def launch(self):
        place = ["-h", "127.0.0.1", "-p", self.port, "-k", ""]
        self.spawn(self.programs / "postgres", "-D", "data", *place)

    def kill(self):
        # Its children have sessions of their own, so it is asked to take them along.
        for process in self.processes:
            process.send_signal(signal.SIGQUIT)
            process.wait()
        super().kill()

    def ping(self):
        psycopg.connect(self._url("postgres")).close()

    def new_database(self):
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, database):
        return f"postgresql://chairside@127.0.0.1:{self.port}/{database}"


class Redis(Server):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def launch(self):
        program = _program("redis-server", "redis-server")
        self.spawn(program, "--bind", "127.0.0.1", "--port", self.port, "--save", "")

    def ping(self):
        with redis.Redis.from_url(self.url, retry=None) as client:
            client.ping()


class RabbitMQ(Server):
    @property
    def url(self):
        return f"amqp://guest:guest@127.0.0.1:{self.port}//"

    def prepare(self):
        # Debian's wrapper on the PATH insists on the system's account and folders.
        self.program = _program("rabbitmq-server", "rabbitmq-server", "/usr/lib/rabbitmq/bin")
        self.epmd = _program("epmd", "rabbitmq-server")
        (self.folder / "plugins").write_text("[].")
        (self.folder / "rabbitmq.conf").write_text(
            f"listeners.tcp.1 = 127.0.0.1:{self.port}\n"
            "distribution.listener.interface = 127.0.0.1\n"
        )

    def launch(self):
        # With a name server of its own, it neither meets another node nor leaves a daemon behind.
        epmd_port = free_port()
        self.spawn(self.epmd, "-address", "127.0.0.1", "-port", epmd_port)
        self.spawn(
            self.program,
            HOME=self.folder,
            ERL_EPMD_PORT=epmd_port,
            ERL_EPMD_ADDRESS="127.0.0.1",
            RABBITMQ_NODENAME="chairside@localhost",
            RABBITMQ_DIST_PORT=free_port(),
            RABBITMQ_CONF_ENV_FILE=self.folder / "absent",
            RABBITMQ_CONFIG_FILE=self.folder / "rabbitmq.conf",
            RABBITMQ_ENABLED_PLUGINS_FILE=self.folder / "plugins",
            RABBITMQ_MNESIA_BASE=self.folder / "data",
            RABBITMQ_LOG_BASE=self.folder / "logs",
            RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS="+S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none",
        )

    def ping(self):
        with Connection(self.url) as connection:
            connection.connect()
