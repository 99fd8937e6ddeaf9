"""`distdt ask`"""

from typing import TYPE_CHECKING

from distdt.cli import options
from distdt.text import visible

if TYPE_CHECKING:
    from distdt.identification.interview import Interview

_HELP = "Type an answer, or: ? (don't know), undo, list (the items left), quit."
_SYNONYMS = ({"0", "no", "n", "false"}, {"1", "yes", "y", "true"})


def ask(run: options.Run) -> None:
    """Ask a stored key's questions, and name the item."""
    from distdt.identification import Key
    from distdt.identification.interview import Interview
    from distdt.runs import open_run

    interview = Interview(Key.from_run(open_run(run)))
    print(_HELP)
    while True:
        if interview.question is None:
            names = visible(", ".join(interview.items_left()))
            print(f"It is {names}." if interview.n_left == 1 else f"It is one of: {names}.")
            prompt = "Press Enter to finish, or type undo: "
        else:
            choices = "/".join(interview.choices)
            prompt = visible(f"({interview.n_left:,} left) {interview.question}? [{choices}] ")
        try:
            reply = input(prompt).strip()
        except EOFError:
            print()
            return
        if not _respond(interview, reply):
            return


def _respond(interview: "Interview", reply: str) -> bool:
    """Act on a reply, and return whether to go on. An outcome wins over a command of its name."""
    command = reply.lower().removeprefix(":")
    if (choice := _choice(reply, list(interview.choices))) is not None:
        interview.answer(choice)
    elif command in ("u", "undo"):
        if not interview.undo():
            print("There is nothing to undo.")
    elif command in ("l", "list"):
        print(visible(", ".join(interview.items_left())))
    elif command in ("q", "quit") or interview.question is None:
        return False
    elif command in ("?", "don't know", "dont know"):
        interview.skip()
    else:
        print(f"No item that is left gives that answer. {_HELP}")
    return True


def _choice(reply: str, choices: list[str]) -> str | None:
    if reply in choices:
        return reply
    spellings = {reply.lower()}
    if len(choices) == 2 and set(choices) <= set.union(*_SYNONYMS):
        spellings = next((words for words in _SYNONYMS if reply.lower() in words), spellings)
    matches = [choice for choice in choices if choice.lower() in spellings]
    return matches[0] if len(matches) == 1 else None
