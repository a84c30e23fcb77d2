"""The relays that are compared, and what each costs."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from harness import Client, process, wait_for

HAPROXY = """
global
    nbthread 1
    maxconn 1024
defaults
    mode http
    timeout connect 10s
    timeout client 1h
    timeout server 1h
    http-reuse always
frontend agent
    bind unix@{listen}
    http-request deny if {{ path_reg ^(/v[0-9.]+)?/(swarm|plugins) }}
    default_backend engine
backend engine
    server docker unix@{engine}
"""

NGINX = """
daemon off;
master_process off;
pid {folder}/nginx.pid;
events {{ worker_connections 1024; }}
http {{
    access_log off;
    client_body_temp_path {folder}/body;
    keepalive_requests 100000000;
    map $http_upgrade $next_connection {{ default Upgrade; "" ""; }}
    upstream engine {{ server unix:{engine}; keepalive 32; keepalive_requests 100000000; }}
    server {{
        listen unix:{listen};
        location ~ ^(/v[0-9.]+)?/(swarm|plugins) {{ return 403; }}
        location / {{
            proxy_pass http://engine;
            proxy_http_version 1.1;
            proxy_buffering off;
            proxy_buffer_size 64k;
            proxy_buffers 4 64k;
            proxy_set_header Upgrade $http_upgrade;
            proxy_set_header Connection $next_connection;
        }}
    }}
}}
"""


@dataclass
class Relay:
    socket: Path
    pid: int

    def _processes(self):
        pids = [self.pid]
        for pid in pids:
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                pids += map(int, children.read_text().split())
        return [Path(f"/proc/{pid}") for pid in pids]

    def cpu_seconds(self):
        """User and system time of all its processes and threads, as the scheduler counts it."""
        tasks = (stat for folder in self._processes() for stat in folder.glob("task/*/schedstat"))
        return sum(int(stat.read_text().split()[0]) for stat in tasks) / 1e9

    def peak_mebibytes(self):
        """Its peak resident size, and the pages that its children do not share with it."""
        main, *children = self._processes()
        private = sum(_kibibytes(child / "smaps_rollup", "Private_") for child in children)
        return (_kibibytes(main / "status", "VmHWM") + private) / 1024


def _kibibytes(path, key):
    return sum(
        int(line.split()[1]) for line in path.read_text().splitlines() if line.startswith(key)
    )


@contextlib.contextmanager
def peers(engine, folder):
    """HAProxy, nginx and the floor (copying, and splicing) in front of `engine`."""
    floor = folder / "floor"
    process.run(["cc", "-O2", "-D_GNU_SOURCE", "-o", floor, Path(__file__).with_name("floor.c")])

    def configured(template, name):
        path = folder / f"{name}.conf"
        listen = folder / f"{name}.sock"
        path.write_text(template.format(listen=listen, engine=engine.socket, folder=folder))
        return path

    commands = {
        "floor": [floor, folder / "floor.sock", engine.socket, "copy"],
        "splice": [floor, folder / "splice.sock", engine.socket, "splice"],
        "haproxy": ["haproxy", "-db", "-f", configured(HAPROXY, "haproxy")],
        "nginx": ["nginx", "-e", "stderr", "-c", configured(NGINX, "nginx")],
    }
    try:
        relays = {}
        for name, command in commands.items():
            child = engine.exec(*command, background=True)
            relays[name] = Relay(folder / f"{name}.sock", child.pid)
            wait_for(Client(relays[name].socket).answers, name)
        yield relays
    finally:
        engine.end_background()
