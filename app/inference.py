"""The one place that imports OpenVINO."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from app.arrays import Floats
from app.concurrency import Lender


@cache
def runtime() -> ModuleType:
    # Importing OpenVINO sends a usage event unless its telemetry package seems absent.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino
    import openvino.opset13

    module: ModuleType = openvino
    return module


@cache
def _core() -> Any:
    return runtime().Core()


@dataclass
class Threads:
    """How many cores one call of a network takes. It may change between calls."""

    count: int = 1


class Network:
    """A graph with one input. Several threads may run it at once."""

    def __init__(self, model: Any, threads: Threads | None = None, float32: bool = True) -> None:
        """Without `float32`, the CPU's faster reduced precision is used where it has one."""
        self._model = model
        self._threads = threads or Threads()
        self._float32 = float32
        self._requests = cache(lambda count: Lender(partial(self._compile, count)))

    @contextmanager
    def run(self, values: np.ndarray) -> Iterator[tuple[Floats, ...]]:
        """The outputs, which hold only within the block."""
        tensor = runtime().Tensor(np.require(values, requirements=["C", "W"]), shared_memory=True)
        with self._requests(self._threads.count).borrow() as request:
            request.set_input_tensor(tensor)
            yield request.infer(share_outputs=True).to_tuple()

    def _compile(self, threads: int) -> Any:
        settings: dict[str, object] = {
            "INFERENCE_NUM_THREADS": threads,
            "NUM_STREAMS": 1,
            "ENABLE_CPU_PINNING": False,  # several workers would pin to the same core
            "CPU_RUNTIME_CACHE_CAPACITY": 400,  # bounds memory under many picture sizes
        }
        if self._float32:
            settings["INFERENCE_PRECISION_HINT"] = "f32"
        return _core().compile_model(self._model, "CPU", settings).create_infer_request()


def read_image_model(
    path: Path,
    size: int | None = None,
    *,
    rgb: bool = False,
    mean: float = 0.0,
    scale: float = 1.0,
) -> Any:
    """A model changed to take (1, height, width, 3) BGR bytes; any size if `size` is None."""
    ov = runtime()
    model = _core().read_model(path)
    model.reshape([1, 3, size or -1, size or -1])
    steps = ov.preprocess.PrePostProcessor(model)
    steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
    steps.input().model().set_layout(ov.Layout("NCHW"))
    steps.input().preprocess().convert_element_type(ov.Type.f32)
    if rgb:
        steps.input().preprocess().reverse_channels()
    if (mean, scale) != (0.0, 1.0):
        steps.input().preprocess().mean(mean).scale(scale)
    return steps.build()
