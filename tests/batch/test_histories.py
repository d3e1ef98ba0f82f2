"""Random histories of one output folder: runs, kills, failed writes, inputs that vanish, and other settings."""

import errno
import io
import os
import random
from contextlib import contextmanager
from dataclasses import replace

import pytest

import vsgpy as vsg
from tests.batch.models import box, json_of, views_in, with_a_failing_tile
from tests.files import write
from vsgpy.batch import Settings, render_batch
from vsgpy.batch.fingerprint import digest
from vsgpy.batch.model_folder import ModelFolder

FIRST = Settings(views=2, size=(12, 8), outputs=("color", "depth"))
SETTINGS = [
    FIRST,
    replace(FIRST, views=1, outputs=["color"]),
    replace(FIRST, views=3, size=(8, 8), format="npz"),
]
SHAPES = [(1, 2, 3), (3, 1, 1), (2, 5, 1)]
MODELS = ["a.stl", "share/b.stl", "link.stl"]
SEEDS, STEPS = range(6), 30

pytestmark = pytest.mark.usefixtures("no_cluster")


class Killed(BaseException):
    pass


class Disk:
    """From the change numbered `first`, `count` changes fail. After a kill all do, so nothing can be tidied."""

    def __init__(self, error=None, first=0, count=0):
        self._error, self._failing, self._changes = error, range(first, first + count), 0
        self.failed = False

    @contextmanager
    def mounted(self):
        open_file = io.open

        def opening(path, mode="r", *arguments, **options):
            if "r" in mode and "+" not in mode:
                return open_file(path, mode, *arguments, **options)
            self._change()
            open_file(path, mode, *arguments, **options).close()
            self._change()  # the file is made, or emptied, and its content is not yet written
            return open_file(path, mode.replace("x", "w"), *arguments, **options)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(io, "open", opening)
            for name in "replace", "rename", "unlink", "link", "mkdir", "rmdir":
                patch.setattr(os, name, self._guarded(getattr(os, name)))
            yield

    def _guarded(self, function):
        return lambda *arguments, **options: self._change() or function(*arguments, **options)

    def _change(self):
        self._changes += 1
        if self._changes - 1 in self._failing:
            self.failed = True
            raise self._error


class History:
    def __init__(self, folder, seed):
        self.random, self.top, self.out = random.Random(seed), folder, folder / "out"
        self.settings = FIRST
        self.right = {}  # the files of a faultless run, by the model's hash and the settings
        self.finished = {}  # for each model, its last whole outputs
        self.spoiled = set()  # models whose outputs were damaged behind the batch's back
        self.models = [folder / "models" / name for name in MODELS]
        self.notes = []
        for model in self.models[:2]:
            box(model)
        self.models[2].symlink_to(box(folder / "target.stl"))

    def play(self):
        self.run(self.settings)
        self.notes = [write(self.folder_of(model) / "note.txt", "mine") for model in self.models[:2]]
        for _ in range(STEPS):
            for model in self.random.sample(self.models, self.random.choice([1, 1, 2])):
                self.random.choice([self.edit, self.edit, self.edit, self.vanish, self.corrupt, self.damage])(
                    model
                )
            self.random_run()
        for model in self.models:
            self.edit(model)
        assert len(self.run(self.settings, replace=True).folders) == 3
        assert self.run(self.settings).rendered == [] and len(list(self.out.iterdir())) == 3

    def edit(self, model):
        box(model.resolve(), self.random.choice(SHAPES))

    def vanish(self, model):
        model.resolve().unlink(missing_ok=True)

    def corrupt(self, model):
        write(model.resolve(), "nonsense")

    def damage(self, model):
        if names := sorted(self.finished.get(model, ())):
            path = self.folder_of(model) / self.random.choice(names)
            write(path, bytes(path.stat().st_size))
            self.spoiled.add(model)

    def random_run(self):
        chance = self.random.random
        settings = self.random.choice(SETTINGS) if chance() < 0.35 else self.settings
        options = {"replace": chance() < 0.3, "keep_orphans": chance() < 0.8}
        if options["replace"]:
            self.settings = settings
        disk = self.random.choice(
            [
                Disk(),
                Disk(Killed(), self.random.randrange(70), 10**6),
                Disk(OSError(errno.EIO, "Input/output error"), self.random.randrange(70), 1),
                Disk(OSError(errno.ENOSPC, "No space left on device"), self.random.randrange(70), 10**6),
            ]
        )
        self.run(settings, disk, degraded=chance() < 0.2, **options)

    def run(self, settings, disk=None, degraded=False, replace=False, keep_orphans=True):
        disk, report = disk or Disk(), None
        before = {model: self.outputs_of(model) for model in self.models}
        wanted = {model: self.right_for(model, settings) for model in self.models}
        with pytest.MonkeyPatch.context() as patch, disk.mounted():
            if degraded:
                patch.setattr(
                    "vsgpy.batch.drawer.load", lambda path, **_: with_a_failing_tile(vsg.load(path))
                )
            try:
                report = render_batch(
                    self.top / "models", self.out, settings, replace=replace, keep_orphans=keep_orphans
                )
            except (Killed, vsg.Error) as error:
                assert disk.failed or (not replace and "other settings" in str(error))
        assert all(note.read_text() == "mine" for note in self.notes), "a user's file was touched"
        for model in self.models:
            now, removable = self.outputs_of(model), not keep_orphans and not os.path.lexists(model)
            if removable or (replace and now != before[model]):
                whole = [
                    files.keys() <= now.keys()
                    for files in (self.finished.get(model, {}), wanted[model])
                    if files
                ]
                assert removable or not whole or any(whole), "a replacement left neither the old nor the new"
                self.finished.pop(model, None)
            for name in self.finished.get(model, ()):
                assert name in now, "a finished output is missing"
                assert now[name] in (before[model][name], wanted[model].get(name)), (
                    "a finished output was spoiled"
                )
            if not replace and (finished := self.finished.get(model)):
                assert now.keys() == finished.keys(), "other settings were taken without replace"
            self.check_record(model, now, wanted[model], report, disk)
        return report

    def check_record(self, model, now, wanted, report, disk):
        path = self.folder_of(model) / "record.json"
        record = json_of(path) if path.exists() else {}
        if report and model in report.folders and not (model in report.rendered and "degraded" in record):
            assert wanted and wanted.items() <= now.items(), "the report calls wrong outputs current"
            self.spoiled.discard(model)
        if not record or record.keys() & {"stale", "degraded"}:
            return
        if report and not disk.failed and model.exists():
            assert now == wanted, "a record calls stale outputs current"
        if model not in self.spoiled:
            assert now == self.right[record["fingerprint"]["sha256"], repr(record["settings"])], (
                "a record is wrong"
            )
            self.finished[model] = now

    def right_for(self, model, settings):
        """Nothing, for a model that is away or does not load."""
        key = digest(model), repr(settings.as_json)
        if key not in self.right:
            folders = render_batch(model, self.top / f"clean{len(self.right)}", settings).folders
            self.right[key] = views_in(folders[model]) if folders else {}
        return self.right[key]

    def outputs_of(self, model):
        """Without damaged files that no record lists any longer. Those stay, as a user's edits would."""
        folder = self.folder_of(model)
        listed = json_of(folder / "record.json")["files"] if (folder / "record.json").exists() else ()
        return {path: data for path, data in views_in(folder).items() if any(data) or path.name in listed}

    def folder_of(self, model):
        return ModelFolder(model, self.out).path


@pytest.mark.parametrize("seed", SEEDS)
def test_no_output_is_lost_and_none_is_wrongly_called_current(tmp_path, seed):
    History(tmp_path, seed).play()


@pytest.mark.parametrize("error", [Killed(), OSError(errno.EIO, "Input/output error")], ids=["kill", "error"])
@pytest.mark.parametrize("settings", SETTINGS[:2], ids=["same settings", "other settings"])
def test_a_redraw_can_be_stopped_at_every_step(tmp_path, settings, error):
    history = History(tmp_path, 0)
    for model in history.models[1:]:
        model.unlink()
    for step in range(1000):
        box(history.models[0], SHAPES[0])
        record = history.folder_of(history.models[0]) / "record.json"
        replaced = record.exists() and json_of(record)["settings"] != FIRST.as_json
        assert history.run(FIRST, replace=replaced).folders  # an unfinished replacement needs no flag to undo
        box(history.models[0], SHAPES[1])
        disk = Disk(error, step, 10**6 if isinstance(error, Killed) else 1)
        history.run(settings, disk, replace=settings != FIRST)
        if not disk.failed:
            break
    assert 15 < step < 999


def clearing_first(self, staged, record, publish=ModelFolder.publish):
    self.clear()
    publish(self, staged, record)


def in_place(sources):
    for target, source in sources.items():
        target.write_bytes(source.read_bytes())


@pytest.mark.parametrize(
    ("name", "broken", "complaint"),
    [
        ("model_folder.ModelFolder.publish", clearing_first, "is missing|neither the old nor the new"),
        ("model_folder.replace_all", in_place, "was spoiled"),
        ("model_folder.ModelFolder.mark", lambda self, cause: None, "calls stale outputs current"),
        ("model_folder.ModelFolder.loss_from", lambda self, record: None, "was spoiled"),
        ("model_folder.still_holds", lambda *arguments: True, "calls wrong outputs current"),
        ("run._refuse_other_settings", lambda *arguments: None, "is missing|was spoiled|without replace"),
    ],
)
def test_the_histories_expose_a_broken_batch(tmp_path, monkeypatch, name, broken, complaint):
    monkeypatch.setattr(f"vsgpy.batch.{name}", broken)
    with pytest.raises(AssertionError, match=complaint):
        for seed in SEEDS:
            History(tmp_path / str(seed), seed).play()
