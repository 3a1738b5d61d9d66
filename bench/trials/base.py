"""What every trial has at hand."""

from random import Random

from bench.client import Client
from bench.prose import Prose
from bench.rig import Outcome, Rig


class Trials:
    def __init__(self, rig: Rig, client: Client) -> None:
        self.workload, self.truth = rig.workload, rig.workload.truth
        self.call = client.call
        self.prose = Prose(Random(0))

    def on_disk(self, seconds: float, path: str, text: str) -> Outcome:
        written = (self.truth.root / path).is_file() and text in self.workload.text(path)
        return Outcome(seconds, None if written else f"{path} does not hold {text!r}")
