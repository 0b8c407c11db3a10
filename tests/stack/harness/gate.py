"""A proxy before the simulator that makes two functions read health at the same moment."""

import http.client
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from harness.processes import TIMEOUT


class Gate(ThreadingHTTPServer):
    """Answers reads of health only in pairs, for as long as `shut` says so."""

    def __init__(self, simulator: str) -> None:
        super().__init__(("127.0.0.1", 0), Relay)
        self.simulator = urlsplit(simulator).netloc
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.shut: Callable[[], bool] = lambda: False
        self._both = threading.Barrier(2, timeout=TIMEOUT)

    def hold(self, request: bytes) -> None:
        if b"Action=DescribeTargetHealth" in request and self.shut():
            self._both.wait()


class Relay(BaseHTTPRequestHandler):
    server: Gate

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"]))
        with closing(http.client.HTTPConnection(self.server.simulator)) as simulator:
            simulator.request("POST", self.path, request, dict(self.headers))
            reply = simulator.getresponse()
            answer = reply.read()
        self.server.hold(request)
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.getheader("Content-Type", "text/xml"))
        self.send_header("Content-Length", str(len(answer)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(answer)


@contextmanager
def start(simulator: str) -> Iterator[Gate]:
    with Gate(simulator) as gate:
        threading.Thread(target=gate.serve_forever, daemon=True).start()
        try:
            yield gate
        finally:
            gate.shutdown()
