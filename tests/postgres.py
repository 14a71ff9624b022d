"""A real PostgreSQL on loopback. Each store gets an empty database of its own."""

import os
import pwd
import secrets
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psycopg
from parts import free_port, program

from passerby.core.config import Config
from passerby.core.store.store import Store
from passerby.core.store.tables import metadata

PASSWORD = "s3 cr@t/#?%zz&x+pw"


class Postgres:
    """The server refuses to run as root, so root runs it as `nobody`."""

    def __init__(self, folder, durable=False):
        self.folder, self.port, self.user = folder, free_port(), {}
        self.spare = []
        self.settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        self.settings |= {"fsync": durable, "shared_buffers": "64MB", "timezone": "GMT", "log_timezone": "GMT"}
        self.bin = Path(program("postgres")).parent
        (folder / "password").write_text(PASSWORD)
        if os.getuid() == 0:
            self._hand_to(pwd.getpwnam("nobody"))
        self.run("initdb", "-D", "data", "-U", "owner", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "-N")
        self.start()
        self.execute("CREATE DATABASE migrated")
        with closing(Store(folder / "first", Config(database=self.url("migrated")))) as store, store.read() as reader:
            self.revision = reader.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()

    def _hand_to(self, user):
        self.user = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        try:
            self.run("postgres", "--version")
        except OSError:  # That user cannot enter the checkout.
            # The programs hold their own path, so a plain copy would not work.
            places = ["--clone", self.bin.parent, "--prefix", self.folder / "programs"]
            options = ["--quiet", "--yes", "--always-copy", "--override-channels", "--channel", "conda-forge"]
            subprocess.run([program("micromamba"), "create", *options, *places], check=True)
            self.bin = self.folder / "programs/bin"
        for path in (self.folder, *self.folder.rglob("*")):
            os.lchown(path, user.pw_uid, user.pw_gid)

    def run(self, name, *words):
        env = {"LC_ALL": "C", "TZ": "GMT", "PATH": os.defpath, "PGPASSWORD": PASSWORD}
        done = subprocess.run([self.bin / name, *words], cwd=self.folder, env=env, capture_output=True, **self.user)
        if done.returncode:
            raise OSError(f"{name}: {done.stderr.decode()}")

    def start(self):
        options = " ".join(f"-c {name}={value}" for name, value in self.settings.items())
        self.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        self.run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def url(self, name, password=PASSWORD):
        return f"postgresql://owner:{password}@127.0.0.1:{self.port}/{name}"

    def execute(self, sql, name="postgres"):
        address = {"host": "127.0.0.1", "port": self.port, "user": "owner", "password": PASSWORD, "dbname": name}
        with psycopg.connect(autocommit=True, **address) as connection:
            connection.execute(sql)

    def new_url(self, template="migrated"):
        if self.spare and template == "migrated":
            return self.spare.pop()
        name = f"store_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY")
        return self.url(name)

    def recycle(self, url):
        """Emptying a database costs far less than making one."""
        emptied = "; ".join(f"DELETE FROM {table}" for table in (*metadata.tables, "alembic_version"))
        restored = f"INSERT INTO alembic_version VALUES ('{self.revision}'); ALTER SEQUENCE events_position_seq RESTART"
        self.execute(f"{emptied}; {restored}", url.rpartition("/")[2])
        self.spare.append(url)


@contextmanager
def running_postgres(**options):
    """Not under pytest's own temporary folder, which only its user can enter."""
    with tempfile.TemporaryDirectory(prefix="passerby-postgres-") as folder:
        try:
            yield (server := Postgres(Path(folder), **options))
        finally:
            with suppress(UnboundLocalError, OSError):
                server.stop()
