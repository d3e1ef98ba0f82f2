"""Keeping users' systems in their places when the built-in ones are declared afresh."""

from collections.abc import Sequence

from vsgpy.schedule import System

OWNER = "vsgpy"


def interleave(built_in: Sequence[System], declared: Sequence[System]) -> list[System]:
    """`built_in`, with each user's system in `declared` still ahead of the built-in one that followed it.

    That one waits for it even if they share no slot: "before" is a promise that needs no declarations.
    """
    ahead_of: dict[str, list[System]] = {}
    waiting: list[System] = []
    for system in declared:
        if system.owner == OWNER:
            ahead_of[system.name], waiting = waiting, []
        else:
            waiting.append(system)
    systems: list[System] = []
    for system in built_in:
        users = ahead_of.get(system.name, [])
        systems += users
        systems.append(
            System(
                system.name,
                system.reads,
                system.writes,
                after=[user.name for user in users],
                run=system.run,
                owner=OWNER,
                threadsafe=system.threadsafe,
                passive=True,
            )
        )
    return systems + waiting
