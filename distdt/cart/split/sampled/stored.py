"""A solver's parts outside the process: tuned angles, and objects that a run cannot hold."""

from dataclasses import dataclass
from typing import Any

from distdt.errors import InputError
from distdt.locations import Location, missing, resolve, shown
from distdt.qaoa.schedules import Schedule, from_json

ANGLES_FILE = "angles.json"


def read_angles(location: Location) -> tuple[Schedule, ...]:
    """From a JSON file, or from a run of `distdt tune`."""
    from pyarrow.fs import FileType

    from distdt.runs import open_run

    filesystem, path = resolve(location)
    kind = filesystem.get_file_info(path).type
    if kind == FileType.NotFound:
        raise missing(location)
    if kind == FileType.Directory:
        return from_json(open_run(location).bytes(ANGLES_FILE), shown(location))
    with filesystem.open_input_stream(path) as stream:
        return from_json(stream.read(), shown(location))


@dataclass(frozen=True)
class NotStored:
    """Stands for a sampler or a noise model in a loaded model, which predicts but cannot refit."""

    kind: str

    @staticmethod
    def describe(part: Any) -> dict[str, str]:
        return {"kind": part.kind if isinstance(part, NotStored) else type(part).__name__}

    def refusal(self) -> InputError:
        return InputError(f"A run does not store its {self.kind}. Give the solver one again.")
