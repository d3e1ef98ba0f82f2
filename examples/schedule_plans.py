"""Plan one game's frame twice, to see how finer data slots let more systems run side by side."""

from vsgpy.schedule import System, plan


def game(moved: str, animated: str) -> list[System]:
    """Movement writes the slot `moved`, animation writes `animated`, and drawing reads both."""
    return [
        System("input", reads=["device"], writes=["intent"]),
        System("movement", reads=[moved, "intent"], writes=[moved, "velocity"]),
        System("physics", reads=[moved, "velocity"], writes=[moved, "velocity"]),
        System("collision", reads=[moved], writes=["contacts"]),
        System("animation", reads=["animation"], writes=[animated]),
        System("particles", reads=["particle"], writes=["particle"]),
        System("audio", reads=["audio"], writes=["audio"]),
        System("culling", reads=[moved, animated], writes=["visible"]),
        System("render", reads=[moved, animated, "visible"], writes=["drawlist"]),
        System("ui", reads=["ui"], writes=["ui"], after=["render"]),
    ]


def describe(title: str, systems: list[System]) -> None:
    frame = plan(systems)
    print(
        f"{title}: {len(frame.groups)} groups, {frame.conflict_edges} conflict edges,"
        f" max parallel {frame.max_parallel}"
    )
    print(frame)
    print(frame.explain("animation"), end="\n\n")


def main() -> None:
    describe("One transform slot", game("transform", "transform"))
    describe("Position and rotation apart", game("position", "rotation"))


if __name__ == "__main__":
    main()
