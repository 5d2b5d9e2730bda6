"""The scorers that `scoring.py` compares, each in a process of its own."""

import json
import platform
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from parasure.common.console import say
from parasure.runtime.engines import hardware
from parasure.runtime.manifest import TRANSFORMERS_FOLDER, read_manifest
from parasure.text.tokens import Marker

HERE = Path(__file__).parent
OURS, PEER = "Parasure", "CrossEncoder"
SET_UPS = ["half", "ONNX", "ONNX int8", "OpenVINO", "OpenVINO int8"]  # besides its defaults
_DEFAULT_BATCH = 32  # CrossEncoder's
_OPENVINO_FILE = "openvino_model.xml"


class ContenderError(Exception):
    """A contender's process has ended."""


@dataclass
class Contender:
    name: str
    options: dict[str, Any]
    python: str = sys.executable
    batch_sizes: tuple[int, ...] = (_DEFAULT_BATCH,)  # it gets the quickest of them
    batch_size: int = _DEFAULT_BATCH
    last: dict[str, Any] = field(default_factory=dict)
    prepare: Marker = lambda first, second: (first, second)  # which is not timed

    def start(self, log: Path) -> float:
        """The seconds from starting the process to the first pair's result."""
        library = "parasure" if self.name.startswith(OURS) else "cross_encoder"
        command = [self.python, HERE / "contender.py", library, json.dumps(self.options)]
        began, self._log = time.perf_counter(), log
        with log.open("w") as errors:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
            self._process = subprocess.Popen(command, text=True, **pipes)
        self.score([("It rains.", "It is raining.")])
        return time.perf_counter() - began

    def score(self, pairs: list[tuple[str, str]]) -> dict[str, Any]:
        try:
            prepared = [self.prepare(*pair) for pair in pairs]
            request = json.dumps({"pairs": prepared, "batch_size": self.batch_size})
            print(request, file=self._process.stdin, flush=True)
            self.last = json.loads(self._process.stdout.readline())
        except (OSError, ValueError) as error:
            raise ContenderError(_last_line(self._log.read_text())) from error
        return self.last

    def tune(self, pairs: list[tuple[str, str]]) -> None:
        """Warm up, and choose the batch size."""
        self.score(pairs)
        seconds = {}
        for size in self.batch_sizes:
            self.batch_size = size
            seconds[size] = self.score(pairs)["seconds"]
        self.batch_size = min(seconds, key=seconds.__getitem__)

    def stop(self) -> None:
        if hasattr(self, "_process"):
            self._process.kill()
            self._process.communicate()


def line_up(bundle: Path, device: str, set_ups: list[str]) -> list[Contender]:
    """Those that run in this environment."""
    ours = {"model": str(bundle), "device": device}
    peer = {"model": str(bundle / TRANSFORMERS_FOLDER), "device": device.removeprefix("torch-")}
    half, sizes = ("bfloat16", (8, 32)) if device == "cpu" else ("float16", (32, 128, 512))
    found = [Contender(OURS, ours)]
    if any(backend.cascade for backend in read_manifest(bundle).backends.values()):
        found.append(Contender(f"{OURS} --fast", {**ours, "fast": True}))
    if device == "cpu":
        found.append(Contender(f"{OURS} --precision float32", {**ours, "precision": "float32"}))
    found.append(Contender(PEER, peer))
    if "half" in set_ups:
        halved = {**peer, "model_kwargs": {"dtype": half}}
        found.append(Contender(f"{PEER}, {half}", halved, batch_sizes=sizes))
    return found


def exported_peers(
    bundle: Path, python: Path, samples: list[tuple[str, str]], scratch: Path, set_ups: list[str]
) -> list[Contender]:
    """Those of `set_ups` that are CrossEncoder's ONNX or OpenVINO back end. One may not start."""
    instructions = "avx512_vnni" if "avx512_vnni" in hardware.processor() else "avx2"
    if platform.machine() in ("arm64", "aarch64"):
        instructions = "arm64"
    files = {
        "onnx": ("ONNX", "onnx/model.onnx", "onnx/model_int8.onnx"),
        "openvino": ("OpenVINO", f"openvino/{_OPENVINO_FILE}", f"int8/openvino/{_OPENVINO_FILE}"),
    }
    found = []
    for backend, (title, plain, int8) in files.items():
        named = {title: plain, f"{title} int8": int8}
        chosen = {name: file for name, file in named.items() if name in set_ups}
        if not chosen:
            continue
        say(f"Exporting {PEER} to {title}.")
        arguments = [bundle / TRANSFORMERS_FOLDER, backend, scratch / backend]
        arguments += [instructions] if int8 in chosen.values() else []
        done = subprocess.run(
            [python, HERE / "peer_export.py", *arguments],
            input=json.dumps(samples),
            capture_output=True,
            text=True,
        )
        if done.returncode:
            say(f"warning: {_last_line(done.stderr)}")
        for name, file in chosen.items():
            options = {"backend": backend, "device": "cpu", "model_kwargs": {"file_name": file}}
            # Without its file, CrossEncoder would quietly export the plain form again.
            model = scratch / backend if (scratch / backend / file).exists() else scratch / "absent"
            options["model"] = str(model)
            found.append(Contender(f"{PEER}, {name}", options, str(python), (8, 32)))
    return found


def _last_line(text: str) -> str:
    return (text.strip().splitlines() or ["no message"])[-1][:500]
