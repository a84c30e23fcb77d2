"""Single requests: the relay's own CPU time, and the client's wall time."""

import contextlib
import json
import statistics
import time
from collections import defaultdict

from relays import Relay, peers

from harness import IMAGE, Client

API = "/v1.45"


def ask(connection, method, target, body=None, status=200):
    headers = {"Content-Type": "application/json"} if body else {}
    connection.request(method, API + target, body and json.dumps(body), headers)
    response = connection.getresponse()
    content = response.read()
    assert response.status == status, (target, response.status, content)
    return content


def kept_alive(method, target, body=None, status=200):
    def work(client, count):
        with contextlib.closing(client.connection()) as connection:
            for _ in range(count):
                connection.sock = connection.sock or client.connect()  # HAProxy closes on a 403
                ask(connection, method, target, body, status)

    return work


def ping_on_new_connections(client, count):
    for _ in range(count):
        kept_alive("GET", "/_ping")(client, 1)


def exec_output(container):
    def work(client, mebibytes):
        command = ["dd", "if=/dev/zero", "bs=1M", f"count={mebibytes}"]
        made = client.post(
            f"{API}/containers/{container}/exec", {"AttachStdout": True, "Cmd": command}
        )
        head = (
            f"POST {API}/exec/{made.json()['Id']}/start HTTP/1.1\r\nHost: engine\r\n"
            "Connection: Upgrade\r\nUpgrade: tcp\r\n"
            "Content-Type: application/json\r\nContent-Length: 2\r\n\r\n{}"
        )
        received, buffer = 0, bytearray(1 << 20)
        with client.connect() as connection:
            connection.sendall(head.encode())
            while count := connection.recv_into(buffer):
                received += count
        assert received > mebibytes << 20

    return work


def measure(relays, work, count, rounds, tidy=None):
    """Medians over interleaved rounds of the CPU and wall microseconds for one unit of work."""
    samples = defaultdict(list)
    names = list(relays)
    for turn in range(rounds + 1):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            relay = relays[name]
            cpu, wall = relay.cpu_seconds(), time.perf_counter()
            work(Client(relay.socket), count)
            wall, cpu = time.perf_counter() - wall, relay.cpu_seconds() - cpu
            if turn:  # the first round warms up
                samples[name].append((cpu * 1e6 / count, wall * 1e6 / count))
            if tidy:
                tidy()
    return {
        name: [statistics.median(column) for column in zip(*samples[name], strict=True)]
        for name in names
    }


def report(title, results):
    """The floor is the cheaper of copying and splicing; a refusal has none."""
    floor = min((results[name] for name in ("floor", "splice") if name in results), default=None)
    ours, best = results["gateway"][0], min(results["haproxy"][0], results["nginx"][0])
    above = f"{(ours - floor[0]) / (best - floor[0]):.2f}" if floor and best > floor[0] else "-"
    shown = (floor, results["haproxy"], results["nginx"], results["gateway"])
    cells = [f"{result[0]:.1f} ({result[1]:.0f})" if result else "-" for result in shown]
    print(f"| {title} | {' | '.join(cells)} | {above} | {ours / best:.2f} |", flush=True)


def container_body(gateway, binds, label):
    host = {"Binds": [f"{gateway.project}:/src"] if binds else []}
    return {"Image": IMAGE, "Cmd": ["true"], "Labels": {label: "1"}, "HostConfig": host}


def fill(gateway, total, binds):
    """Make the project's containers `total` in number, all of the kind asked."""
    present = gateway.api.get("/containers/json?all=1").json()
    with contextlib.closing(gateway.api.connection()) as connection:
        for _ in range(total - len(present)):
            ask(
                connection,
                "POST",
                "/containers/create",
                container_body(gateway, binds, "fill"),
                201,
            )


def run(gateway, rounds, many):
    engine = gateway.engine
    with peers(engine, gateway.outside) as relays:
        relays["gateway"] = Relay(gateway.docker_socket, gateway.process.pid)

        def row(title, work, count, tidy=None):
            report(title, measure(relays, work, count, rounds, tidy))

        def memory(when):
            peak = {name: relay.peak_mebibytes() for name, relay in relays.items()}
            cells = " | ".join(f"{peak[n]:.1f}" for n in ("floor", "haproxy", "nginx", "gateway"))
            print(f"| peak MiB, {when} | {cells} | | {peak['gateway'] / peak['nginx']:.2f} |")

        def remove(label):
            query = {"all": "1", "filters": {"label": [label]}}
            for container in gateway.api.get("/containers/json", query=query).json():
                assert gateway.api.delete(f"/containers/{container['Id']}?force=1").status == 204

        print("| Work: CPU (wall) µs | Floor | HAProxy | nginx | Gateway | Above floor | Of best |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        container = gateway.sleeper("--network=bridge", "--label=fill")
        row("`GET /_ping`, kept alive", kept_alive("GET", "/_ping"), 2000)
        row("the same on a new connection", ping_on_new_connections, 1000)
        row("container inspect", kept_alive("GET", f"/containers/{container}/json"), 500)
        row("container list", kept_alive("GET", "/containers/json"), 500)
        row("1 MiB of exec output", exec_output(container), 256)
        memory("so far")
        judges = {name: relays[name] for name in ("haproxy", "nginx", "gateway")}
        report("refusal", measure(judges, kept_alive("GET", "/plugins", status=403), 2000, rounds))
        if not many:
            return
        for binds, kind in ((False, ""), (True, ", with binds")):
            remove("fill")
            create = kept_alive(
                "POST", "/containers/create", container_body(gateway, binds, "made"), 201
            )
            row(f"create{kind}", create, 10, lambda: engine.remove("made"))
            for total, count in ((10, 100), (many, 3)):
                fill(gateway, total, binds)
                row(f"list of {total:,}{kind}", kept_alive("GET", "/containers/json?all=1"), count)
        first = gateway.api.get("/containers/json?limit=1").json()[0]["Id"]
        row("container inspect, with binds", kept_alive("GET", f"/containers/{first}/json"), 200)
        memory("after all")
        remove("fill")
