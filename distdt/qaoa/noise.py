"""Simple noise, stated as text: "0.01" or "cx=0.01,single=0.001,readout=0.02"."""

from dataclasses import asdict, astuple, dataclass
from typing import Any, Self

from distdt.errors import InputError


@dataclass(frozen=True)
class Noise:
    cx: float = 0.0  # the chance that a CX leaves its qubits in the fully mixed state
    single: float = 0.0  # the same for H and RX; RZ is done in software on real devices
    readout: float = 0.0  # the chance that a measured bit is flipped

    @classmethod
    def parse(cls, text: str) -> Self:
        """A bare number is the rate for CX."""
        pairs = (part.rpartition("=") for part in text.split(","))
        try:
            noise = cls(**{name.strip() or "cx": float(rate) for name, _, rate in pairs})
            if all(0 <= rate <= 1 for rate in astuple(noise)):
                return noise
        except (TypeError, ValueError):
            pass
        raise InputError(
            "noise must be a rate from 0 to 1, or rates such as cx=0.01,single=0.001,readout=0.02, "
            f"not {text!r}."
        )

    def __bool__(self) -> bool:
        return any(astuple(self))

    def __str__(self) -> str:
        return ",".join(f"{name}={rate!r}" for name, rate in asdict(self).items() if rate)

    def model(self) -> Any:
        """As an Aer `NoiseModel`."""
        from qiskit_aer.noise import NoiseModel, depolarizing_error

        from distdt.qaoa.circuits import STANDARD_GATES

        model = NoiseModel(basis_gates=list(STANDARD_GATES))
        model.add_all_qubit_quantum_error(depolarizing_error(self.cx, 2), ["cx"])
        model.add_all_qubit_quantum_error(depolarizing_error(self.single, 1), ["h", "rx"])
        flip = self.readout
        model.add_all_qubit_readout_error([[1 - flip, flip], [flip, 1 - flip]])
        return model
