"""Groups of options that reach a command as one object, so that no command repeats them."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any

from typer import Option

Command = Callable[..., None]


def member(kind: Any, flag: str, text: str, default: Any = None, **more: Any) -> inspect.Parameter:
    """One option of a group, named after its flag. `more` goes to Typer's `Option`."""
    name = flag.partition("/")[0].lstrip("-").replace("-", "_")
    annotation = Annotated[kind, Option(flag, help=text, **more)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def option_group(
    parameter: str, members: Sequence[inspect.Parameter], build: Callable[..., Any]
) -> Callable[[Command], Command]:
    """Show `members` in place of the command's `parameter`, which gets `build(**their values)`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(**arguments: Any) -> None:
            given = {option.name: arguments.pop(option.name) for option in members}
            command(**arguments, **{parameter: build(**given)})

        own = inspect.signature(command).parameters.values()
        parameters = [*(one for one in own if one.name != parameter), *members]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {one.name: one.annotation for one in parameters}
        return wrapper

    return decorate
