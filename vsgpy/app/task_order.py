"""Which task must be submitted before which."""

from collections.abc import Sequence
from typing import Any

from vsgpy.compile import Context
from vsgpy.record import RecordAndSubmitTask


def targets_of(task: RecordAndSubmitTask) -> list[Any]:
    return [graph.target for graph in task.command_graphs]


def sampled_by(task: RecordAndSubmitTask) -> list[Any]:
    """The framebuffers that its scenes use as textures, as of the last compile."""
    return _sampled(task.contexts)


def producers_first(tasks: Sequence[RecordAndSubmitTask]) -> list[RecordAndSubmitTask]:
    """The tasks in their given order, except that each follows those whose pictures it samples."""
    producer = {target: task for task in tasks for target in targets_of(task)}
    needs = {}
    for task in tasks:
        _check_own_order(task)
        for target in sampled_by(task):
            if target not in producer and not target.drawn:
                raise ValueError(f"task {task.name!r} samples a Framebuffer that nothing has drawn to")
        needs[task] = {producer[target] for target in sampled_by(task) if target in producer} - {task}
    ordered: dict[RecordAndSubmitTask, None] = {}
    while waiting := [task for task in tasks if task not in ordered]:
        ready = [task for task in waiting if needs[task] <= ordered.keys()]
        if not ready:
            names = ", ".join(repr(task.name) for task in waiting)
            raise ValueError(
                f"the tasks {names} sample one another's pictures in a cycle, so none can go first"
            )
        ordered |= dict.fromkeys(ready)
    return list(ordered)


def _check_own_order(task: RecordAndSubmitTask) -> None:
    for index, recorder in enumerate(task.recorders):
        not_yet_drawn = targets_of(task)[index:]
        if any(target in not_yet_drawn for target in _sampled([view.context for view in recorder.views])):
            raise ValueError(
                f"task {task.name!r} samples a Framebuffer before or while drawing to it, which is a cycle; "
                "draw it in an earlier CommandGraph or another task"
            )


def _sampled(contexts: Sequence[Context]) -> list[Any]:
    scenes = dict.fromkeys(context.scene for context in contexts)
    return [target for scene in filter(None, scenes) for target in scene.sampled_targets]
