import errno
import os
import stat

import pytest

from fitbench.core.errors import FitbenchError
from fitbench.core.saving.state import KEPT_SLOTS, Autosave
from fitbench.core.workspace import DataFile, Project, ViewState, Workspace

KEY = ["/data/cars.csv"]


@pytest.fixture(autouse=True)
def state_home(own_folder, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(own_folder))


def work(draft):
    return Project(Workspace((DataFile(KEY[0]),)), ViewState(draft=draft))


def left_behind(draft):
    """The slot of a copy that has ended. It is the newest, however coarse the clock."""
    autosave = Autosave(KEY)
    for older in autosave.slots():
        os.utime(older, (0, older.stat().st_mtime - 1))
    autosave.save(work(draft))
    slot = autosave.slot
    autosave.release()
    return slot


def test_the_latest_work_on_the_same_files_is_resumed():
    left_behind("old")
    slot, autosave = left_behind("y ~ é"), Autosave(KEY)
    assert autosave.resume() == (work("y ~ é"), "") and autosave.slot == slot
    assert Autosave(["/data/other.csv"]).resume() == (None, "")


def test_two_copies_keep_their_own_work():
    left_behind("shared")
    first, second = Autosave(KEY), Autosave(KEY)
    assert first.resume() == second.resume() == (work("shared"), "")
    first.save(work("first"))
    second.save(work("second"))
    assert b'"first"' in first.slot.read_bytes() and b'"second"' in second.slot.read_bytes()


@pytest.mark.parametrize(
    "contents",
    [
        b"",
        b"\xff\x00",
        b'{"format": "fitbench-proj',
        b'{"format": "fitbench-project", "version": 1, "workspace": {}}',
    ],
)
def test_damaged_work_is_set_aside_for_the_work_before_it(contents):
    left_behind("good")
    slot = left_behind("bad")
    slot.write_bytes(contents)
    autosave = Autosave(KEY)
    project, message = autosave.resume()
    autosave.save(work("next"))
    assert project == work("good") and "set aside" in message
    assert slot.with_suffix(".damaged").read_bytes() == contents


def test_work_of_a_newer_release_is_left_alone():
    slot = left_behind("future")
    slot.write_text(contents := slot.read_text().replace('"version": 3', '"version": 99'))
    autosave = Autosave(KEY)
    project, message = autosave.resume()
    autosave.save(work("next"))
    assert project is None and "newer" in message and slot.read_text() == contents


def test_only_the_user_can_read_it(own_folder):
    before = os.umask(0)
    try:
        left_behind("secret")
    finally:
        os.umask(before)
    modes = {stat.S_IMODE(path.stat().st_mode) for path in own_folder.rglob("*")}
    assert modes == {0o600, 0o700}


def test_a_read_only_folder_is_read_and_saving_recovers():
    slot = left_behind("kept")
    slot.parent.chmod(0o500)
    autosave = Autosave(KEY)
    assert autosave.resume()[0] == work("kept")
    with pytest.raises(FitbenchError, match="Permission denied"):
        autosave.save(work("lost"))
    slot.parent.chmod(0o700)
    autosave.save(work("later"))
    assert Autosave(KEY).resume()[0] == work("later")


def test_old_slots_go_but_never_one_in_use():
    running = Autosave(KEY)
    running.save(work("running"))
    for number in range(2 * KEPT_SLOTS):
        left_behind(str(number))
    assert len(running.slots()) == KEPT_SLOTS + 1 and running.slot in running.slots()
    assert len(list(running.folder.iterdir())) == 2 * (KEPT_SLOTS + 1)


def test_what_a_kill_left_half_written_is_ignored_and_removed():
    slot = left_behind("whole")
    (half := slot.with_name(f".{slot.name}.abcd.part")).write_text("{")
    assert Autosave(KEY).resume() == (work("whole"), "") and not half.exists()


def test_work_is_saved_and_resumed_where_files_cannot_be_locked(monkeypatch):
    def no_locks(*arguments):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", no_locks)
    for number in range(KEPT_SLOTS + 2):
        latest = left_behind(str(number))
    autosave = Autosave(KEY)
    assert autosave.resume() == (work(str(KEPT_SLOTS + 1)), "")
    autosave.save(work("more"))
    assert autosave.slot != latest  # its owner may still be running
    assert len(autosave.slots()) == KEPT_SLOTS
