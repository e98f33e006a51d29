"""The Prometheus metrics that both daemons have. Labels never name a device, a ticket or an address."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.ready = self.gauge("ready", "1 while /readyz succeeds")
        self.connections = self.gauge("connections", "Device requests in progress")
        self.links = self.gauge("links", "Working links to the other party")
        self.certificate_expiry = self.gauge("certificate_expiry_seconds", "When a certificate first expires")
        self.requests = self.counter("requests", "Device requests by how they ended", "endpoint", "outcome")

    def gauge(self, name: str, description: str) -> Gauge:
        return Gauge(f"hushmove_{name}", description, registry=self.registry)

    def counter(self, name: str, description: str, *labels: str) -> Counter:
        return Counter(f"hushmove_{name}", description, labels, registry=self.registry)

    def timer(self, name: str, description: str, *labels: str) -> Histogram:
        return Histogram(f"hushmove_{name}", description, labels, buckets=_SECONDS, registry=self.registry)
