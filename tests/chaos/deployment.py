"""A cluster on three hosts, the databases beside them, and the faults that befall both."""

import contextlib
import random
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass

from harness import Client, Database, Server, Weir, WeirProcess
from harness.cluster import leads, state_url
from harness.network import Network
from harness.process import Host

SHORT_TIMEOUTS = ["-D", "heartbeat.timeout=2s", "-D", "high-availability.lease-duration=1s"]
KEY = ["--key-file", "key"]


@dataclass
class Service:
    name: str
    host: Host
    command: list[str]
    process: WeirProcess


@dataclass(frozen=True)
class Fault:
    """It lasts for a `with` block. Two of one victim must not overlap."""

    kind: str
    victim: str
    inject: Callable[[], AbstractContextManager[None]]


class Deployment:
    """Each host has a TaskManager, and two have a JobManager."""

    def __init__(self, weir: Weir, network: Network, state: Database, servers: dict[str, Server]) -> None:
        self._weir, self._network, self._servers = weir, network, servers
        self._jobmanagers: list[Service] = []
        self._taskmanagers: list[Service] = []
        weir.call("keygen", "key")
        addresses = [f"{host.address}:6123" for host in network.hosts[:2]]
        self.client = Client(weir, ",".join(addresses), *KEY, host=network.hub)
        for host, address in zip(network.hosts, addresses, strict=False):
            command = ["jobmanager", "--listen", address, "--state-url", state_url(state), *SHORT_TIMEOUTS]
            self._jobmanagers.append(self._start(host, command))
        for host in network.hosts:
            command = ["taskmanager", "-m", self.client.address, "--slots", "8"]
            self._taskmanagers.append(
                self._start(host, [*command, "--listen", "0.0.0.0:6124", "--advertise", host.address])
            )

    @property
    def processes(self) -> list[WeirProcess]:
        return [service.process for service in self._jobmanagers + self._taskmanagers]

    def draw_fault(self, chance: random.Random) -> Fault:
        leader_first = sorted(self._jobmanagers, key=lambda service: not leads(service.process))
        service = chance.choices(leader_first + self._taskmanagers, weights=[4, 1, 2, 2, 2])[0]
        server = chance.choice(sorted(self._servers))
        others = [host for host in [self._network.hub, *self._network.hosts] if host != service.host]
        others = chance.sample(others, chance.randint(1, len(others)))
        crashes = chance.random() < 0.6
        faults = [
            Fault("kill -9", service.name, lambda: self._killed(service)),
            Fault("SIGSTOP", service.name, lambda: self._frozen(service)),
            Fault("partition", service.host.address, lambda: self._network.partition(service.host, others)),
            Fault("database restart", server, lambda: self._down(self._servers[server], crashes)),
        ]
        return chance.choice(faults)

    def _start(self, host: Host, command: list[str]) -> Service:
        return Service(f"{command[0]} on {host.address}", host, command, self._weir.start(*command, *KEY, host=host))

    @contextlib.contextmanager
    def _killed(self, service: Service) -> Iterator[None]:
        service.process.kill()
        yield
        service.process = self._start(service.host, service.command).process

    @contextlib.contextmanager
    def _frozen(self, service: Service) -> Iterator[None]:
        service.process.pause()
        yield
        service.process.resume()

    @contextlib.contextmanager
    def _down(self, server: Server, crashes: bool) -> Iterator[None]:
        (server.kill if crashes else server.stop)()
        yield
        server.start()
