"""One party of SPU's two-party SEMI2K protocol, over its own link."""

import os
import pickle
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import spu
from numpy.typing import NDArray
from spu import libspu

from .network import Arrays, Functions, Network, Tensor, Tensors
from .orders import obey
from .peer import DEVICE, HOST, SERVER, Peer

SECRET = libspu.Visibility.VIS_SECRET
MATRICES = ("place_embedding", "time_embedding", "weight_ih", "weight_hh", "output_weight")


class Spu(Peer):
    def compile(self, rows: Sequence[int], slots: Sequence[int], own_softmax: bool) -> None:
        from jax import nn
        from jax import numpy as jnp
        from spu.experimental import drop_cached_var, make_cached_var

        def sigmoid(x: Tensor) -> Tensor:
            return 0.5 + 0.5 * jnp.tanh(0.5 * x)

        def opening_once(value: Tensor, use: Callable[[Tensor], Tensor]) -> Tensor:
            cached = make_cached_var(value)
            result = use(cached)
            drop_cached_var(cached, result)
            return result

        functions = Functions(jnp.concatenate, sigmoid, jnp.tanh, jnp.exp, jnp.reciprocal, opening_once)
        network = Network(functions._replace(softmax=nn.softmax if own_softmax else None), **self.sizes)
        for shape in ("step", "full"):
            inputs, kept = self.request(shape, rows, slots)
            self._compile(shape, getattr(network, shape), self.weights | inputs | kept, ["logits"])
        # A cached matrix is masked and opened in its first product, and never again.
        matrices = {name: self.weights[name] for name in MATRICES}
        self._compile("cache", lambda v: [make_cached_var(v[name]) for name in MATRICES], matrices, MATRICES)

    def _compile(
        self, name: str, program: Callable[[Tensors], Any], examples: Arrays, outputs: Sequence[str]
    ) -> None:
        from spu.utils import frontend

        names = list(examples)
        executable, _ = frontend.compile(
            frontend.Kind.JAX,
            lambda *values: program(dict(zip(names, values, strict=True))),
            list(examples.values()),
            {},
            names,
            [SECRET] * len(names),
            lambda _: list(outputs),
            copts=libspu.CompilerOptions(enable_optimize_denominator_with_broadcast=True),
        )
        (self.folder / f"{name}.spu").write_bytes(executable.SerializeToString())

    def connect(self, listen: int, dial: int) -> None:
        os.chdir(self.folder)  # SPU keeps its cache of opened weights in the working folder
        logging = libspu.logging.LogOptions()
        logging.enable_console_logger = False
        logging.system_log_path = str(self.folder / f"spu-{self.rank}.log")
        libspu.logging.setup_logging(logging)

        link = libspu.link.Desc()
        link.recv_timeout_ms = link.http_timeout_ms = 120_000
        link.connect_retry_interval_ms, link.connect_retry_times = 100, 300
        for rank in (SERVER, DEVICE):
            link.add_party(str(rank), f"{HOST}:{listen if rank == self.rank else dial}")
        self._link = libspu.link.create_brpc(link, self.rank)

        config = libspu.RuntimeConfig(protocol=libspu.ProtocolKind.SEMI2K, field=libspu.FieldType.FM64)
        config.trunc_allow_msb_error = True
        config.experimental_enable_colocated_optimization = True
        self._runtime, self._io = spu.Runtime(self._link, config), spu.Io(2, config)
        self._programs = {}
        for path in self.folder.glob("*.spu"):
            self._programs[path.stem] = libspu.Executable()
            self._programs[path.stem].ParseFromString(path.read_bytes())
        self._share(self.weights, SERVER)
        self._runtime.run(self._programs["cache"])

    def keep(self, kept: Arrays) -> None:
        self._share(kept, DEVICE)

    def predict(self, shape: str) -> NDArray[np.float64] | None:
        for name, value in self.inputs.items():
            # A private input stays with its owner, so sharing it takes no flight.
            mine = value if self.rank == DEVICE else np.zeros_like(value)
            self._runtime.set_var(name, self._io.make_shares(mine, SECRET, DEVICE)[self.rank])
        self._runtime.run(self._programs[shape])
        logits = self._runtime.get_var("logits")
        if self.rank == SERVER:
            self._send(logits)
            return None
        return np.asarray(self._io.reconstruct([self._receive(), logits]), np.float64)

    def _share(self, values: Arrays, owner: int) -> None:
        for name, value in values.items():
            if self.rank == owner:
                shares = self._io.make_shares(value, SECRET)
                self._send(shares[1 - owner])
            self._runtime.set_var(name, shares[owner] if self.rank == owner else self._receive())

    def _send(self, share: object) -> None:
        self._link.send_async(1 - self.rank, pickle.dumps(share))

    def _receive(self) -> Any:
        # Pickle is SPU's own format for shares, and the sender is this benchmark's other process.
        return pickle.loads(self._link.recv(1 - self.rank))


if __name__ == "__main__":
    obey(Spu)
