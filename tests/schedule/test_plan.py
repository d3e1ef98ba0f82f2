import itertools
import random

import pytest

from vsgpy.schedule import Plan, PlanError, System, plan


def game(moved, animated, seen):
    return [
        System("input", ["device"], ["intent"]),
        System("movement", [moved, "intent"], [moved, "velocity"]),
        System("physics", [moved, "velocity"], [moved, "velocity"]),
        System("collision", [moved], ["contacts"]),
        System("animation", ["animation"], [animated]),
        System("particles", ["particle"], ["particle"]),
        System("audio", ["audio"], ["audio"]),
        System("culling", seen, ["visible"]),
        System("render", [*seen, "visible"], ["drawlist"]),
        System("ui", ["ui"], ["ui"], after=["render"]),
    ]


def test_one_transform_slot_serialises_most_of_the_game():
    made = plan(game("transform", "transform", ["transform"]))
    alone = ["movement", "physics", "collision", "animation", "culling", "render", "ui"]
    assert made.groups == [["input", "particles", "audio"], *([name] for name in alone)]
    assert (made.conflict_edges, made.max_parallel) == (14, 3)
    assert made.is_valid()


def test_splitting_the_slot_saves_two_groups():
    made = plan(game("position", "rotation", ["position", "rotation"]))
    assert str(made).splitlines() == [
        "G0: input, animation, particles, audio",
        "G1: movement",
        "G2: physics",
        "G3: collision, culling",
        "G4: render",
        "G5: ui",
    ]
    assert (made.conflict_edges, made.max_parallel, made.levels["culling"]) == (11, 4, 3)


def test_empty_plan():
    made = plan([])
    assert (made.groups, made.conflict_edges, made.max_parallel, str(made)) == ([], 0, 0, "")
    assert made.is_valid()


def test_after_orders_without_being_a_conflict():
    made = plan(iter([System("a"), System("b", after=["a"])]))
    assert (made.groups, made.conflict_edges) == ([["a"], ["b"]], 0)


def test_a_bare_value_is_one_slot():
    target = object()
    system = System("a", reads="color", writes=target, after="first")
    assert (system.reads, system.writes, system.after) == (("color",), (target,), ("first",))
    assert plan([System("a", writes="ab"), System("b", reads="ba")]).groups == [["a", "b"]]


def test_slots_are_any_hashables():
    made = plan([System("a", writes=[("image", 1)]), System("b", reads=[("image", 2), 7, ("image", 1)])])
    assert made.groups == [["a"], ["b"]]


def test_explain_names_what_holds_a_system_back():
    made = plan(game("transform", "transform", ["transform"]))
    assert made.explain("audio") == "audio is in G0: no earlier system holds it back"
    assert made.explain("movement") == "movement is in G1, behind G0: it reads 'intent', which input writes"
    assert made.explain("animation").endswith("it writes 'transform', which collision reads")
    assert "it writes 'velocity', which movement writes" in made.explain("physics")
    assert made.explain("ui").endswith("it is declared after render")
    with pytest.raises(PlanError, match="'nobody'"):
        made.explain("nobody")


@pytest.mark.parametrize(
    ("systems", "message"),
    [
        ([System("a"), System("a")], "two systems are named 'a'"),
        ([System("a", after="ghost")], "'a' is after 'ghost', which is unknown"),
        ([System("a", after="b"), System("b")], "'a' is after 'b', which is declared later"),
        ([System("a", after="a")], "'a' is after itself"),
    ],
)
def test_bad_declarations_are_named(systems, message):
    with pytest.raises(PlanError, match=message):
        plan(systems)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: System(print), TypeError, "name"),
        (lambda: System(""), ValueError, "empty"),
        (lambda: System("a", reads=[[]]), TypeError, "'a': reads"),
        (lambda: System("a", after=[System("b")]), TypeError, "'a': after"),
        (lambda: System("a", run=3), TypeError, "'a': run"),
        (lambda: plan(["a"]), TypeError, "expected a System"),
    ],
)
def test_bad_arguments(make, error, message):
    with pytest.raises(error, match=message):
        make()


@pytest.mark.parametrize(
    ("groups", "valid"),
    [
        ([["write"], ["read"], ["last"]], True),
        ([[], ["write"], ["read"], [], ["last"]], True),
        ([["write", "read"], ["last"]], False),
        ([["read"], ["write"], ["last"]], False),
        ([["write"], ["read", "last"]], False),
        ([["write"], ["read"]], False),
        ([["write"], ["read"], ["last"], ["last"]], False),
    ],
)
def test_validity_check(groups, valid):
    systems = [System("write", writes="x"), System("read", reads="x"), System("last", after="read")]
    assert Plan(systems, groups).is_valid() is valid


def test_ten_thousand_systems_on_one_slot_are_not_compared_in_pairs():
    class Slot:
        lookups = 0

        def __hash__(self):
            Slot.lookups += 1
            return 1

        def __eq__(self, other):
            Slot.lookups += 1
            return True

    count = 10_000
    made = plan(System(f"s{index}", reads=[Slot()], writes=[Slot()]) for index in range(count))
    assert len(made.groups) == count
    assert made.conflict_edges == count * (count - 1) // 2
    assert made.is_valid()
    assert Slot.lookups < 100 * count


def conflict(first, second):
    return bool(set(first.writes) & {*second.reads, *second.writes} or set(second.writes) & set(first.reads))


@pytest.mark.parametrize("seed", range(50))
def test_random_plans_hold_no_conflict_and_waste_no_level(seed):
    chance = random.Random(seed)
    slots = range(chance.randint(3, 25))
    systems = []
    for index in range(chance.randint(1, 40)):
        reads, writes = chance.sample(slots, chance.randint(0, 3)), chance.sample(slots, chance.randint(0, 2))
        after = [system.name for system in systems if chance.random() < 0.03]
        systems.append(System(f"s{index}", reads, writes, after))
    made = plan(systems)

    rivals = [pair for pair in itertools.combinations(systems, 2) if conflict(*pair)]
    assert made.conflict_edges == len(rivals)
    for first, second in rivals:
        assert not any(first.name in group and second.name in group for group in made.groups)
    for index, system in enumerate(systems):
        ahead = [other for other in systems[:index] if conflict(system, other) or other.name in system.after]
        level = 1 + max((made.levels[other.name] for other in ahead), default=-1)
        assert made.levels[system.name] == level
        assert system.name in made.groups[level]
    assert made.is_valid()
