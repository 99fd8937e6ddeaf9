"""The options that configure a sampled solver, which a command takes through `@takes_solver`."""

from collections.abc import Callable, Collection
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from distdt.cli.groups import Command, member, option_group
from distdt.errors import InputError

if TYPE_CHECKING:
    from distdt.cart.split.sampled import SampledSolver

_PANEL = "Solver"
_ENCODING_HELP = "quadratic: an Ising surrogate of the score, which needs far fewer gates."

Encoding = Annotated[Literal["exact", "quadratic"], Option("--qaoa-encoding", help=_ENCODING_HELP)]


_option = partial(member, rich_help_panel=_PANEL)

_OF_ANY_SAMPLER = [
    _option(int | None, "--shots", "Samples for each attribute at each node.", show_default="1024"),
    _option(
        Literal["decompose", "exact", "refuse"] | None,
        "--wide",
        "What to do with an attribute that has more values at a node than --max-qubits.",
        show_default="decompose",
    ),
    _option(int | None, "--max-qubits", "The most values in one circuit.", show_default="16"),
]
_LAYERS = _option(int | None, "--layers", "QAOA's p.", show_default="5")
_EVALUATIONS = _option(
    int | None, "--evaluations", "Splits that hill or anneal scores.", show_default="shots × layers"
)
_OF_QAOA = [
    _option(
        Literal["weighted", "plain"] | None,
        "--mixer",
        "weighted: each qubit has its own β. plain: the paper's circuit.",
        show_default="weighted",
    ),
    _option(str | None, "--angles", "A run of `distdt tune`, or a JSON file.", metavar="PATH"),
    _option(bool | None, "--variational", "Optimise the angles anew for each problem."),
    _option(
        Literal["exact", "quadratic"] | None,
        "--qaoa-encoding",
        _ENCODING_HELP,
        show_default="exact",
    ),
    _option(
        Literal["native", "aer"] | None,
        "--backend",
        "The simulator.",
        show_default="native, or aer with --noise",
    ),
    _option(
        str | None,
        "--noise",
        "The error rate of a CX gate, or rates as in cx=0.01,single=0.001,readout=0.02.",
        metavar="RATES",
    ),
]


def takes_solver(*choices: str) -> Callable[[Command], Command]:
    """Replace a command's `solver` parameter by --solver and the options that configure it.

    The first choice is the default. The command receives "exact" or a `SampledSolver`.
    """
    kind = Literal[choices]  # type: ignore[valid-type]
    name = _option(
        kind,
        "--solver",
        "How a categorical attribute is split.",
        choices[0],
        hidden=len(choices) == 1,
    )
    members = [name, *_OF_ANY_SAMPLER, _LAYERS, *[_EVALUATIONS] * ("hill" in choices), *_OF_QAOA]
    return option_group("solver", members, build_solver)


def build_solver(solver: str, **options: Any) -> "str | SampledSolver":
    """An option that the solver would ignore is refused. None means not given."""
    given = {name: value for name, value in options.items() if value is not None}
    if solver == "exact":
        _refuse_ignored(given, solver)
        return solver
    from distdt.cart.split.sampled import SOLVERS

    kind, own = SOLVERS[solver], {name.removeprefix("qaoa_"): name for name in given}
    _refuse_ignored([own[name] for name in own.keys() - {it.name for it in fields(kind)}], solver)
    return kind(**{field: given[name] for field, name in own.items()})


def _refuse_ignored(names: Collection[str], solver: str) -> None:
    if names:
        flag, user = min(names).replace("_", "-"), "hill" if "evaluations" in names else "qaoa"
        raise InputError(f"--{flag} means nothing to the {solver} solver. Add --solver {user}.")


def whole_numbers(flag: str, text: str) -> list[int]:
    """From "3,5,7", in order and without repeats."""
    try:
        numbers = sorted({int(part) for part in text.split(",")})
    except ValueError:
        numbers = [-1]
    if numbers[0] < 0:
        raise InputError(f"{flag} takes whole numbers, as in 3,5,7, and not {text!r}.")
    return numbers
