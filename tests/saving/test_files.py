import os
import signal
import stat
import subprocess
import sys

import pytest

from fitbench.core.errors import FitbenchError
from fitbench.core.saving.files import identified, writing
from fitbench.core.saving.project import load_project, save_project
from fitbench.core.settings import Spec, Step
from fitbench.core.workspace import Project, ViewState, Workspace


def write(target, contents=b"new", inputs=()):
    with writing(target, inputs) as stream:
        stream.write(contents)


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    target = tmp_path / "out"
    target.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), writing(target) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [target] and target.read_bytes() == b"old"


def test_a_replaced_file_keeps_its_link_and_its_privacy(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write(link)
    assert (
        link.is_symlink()
        and real.read_bytes() == b"new"
        and stat.S_IMODE(real.stat().st_mode) == 0o600
    )


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_known_under_another_name(link, tmp_path):
    (tmp_path / "data").write_bytes(b"old")
    link(tmp_path / "data", tmp_path / "alias")
    with pytest.raises(FitbenchError, match="is an input"):
        write(tmp_path / "alias", inputs=[tmp_path / "data"])


def test_an_open_descriptor_is_added_to(tmp_path):
    with (tmp_path / "log").open("ab", buffering=0) as log:
        log.write(b"old ")
        write(tmp_path / f"/dev/fd/{log.fileno()}")
    assert (tmp_path / "log").read_bytes() == b"old new"


def test_read_only_files_and_folders_are_respected(own_folder):
    (own_folder / "kept").touch(0o400)
    with pytest.raises(FitbenchError, match="read-only"):
        write(own_folder / "kept")
    own_folder.chmod(0o500)
    with pytest.raises(FitbenchError, match="Permission denied"):
        write(own_folder / "other")


def test_a_project_moves_with_its_data(tmp_path):
    (tmp_path / "mine" / "raw").mkdir(parents=True)
    (data := tmp_path / "mine" / "raw" / "cars.csv").write_text("a,b\n1,2\n")
    workspace = Workspace(identified([data]), recipe=(Step("exclude", row=1),)).accepting(
        Spec("a ~ b")
    )
    save_project(Project(workspace, ViewState(looks=2)), tmp_path / "mine" / "p.fitbench")
    theirs = (tmp_path / "mine").rename(tmp_path / "theirs")
    assert str(tmp_path) not in (theirs / "p.fitbench").read_text()
    opened = load_project(theirs / "p.fitbench")
    assert opened.workspace.files == identified([theirs / "raw" / "cars.csv"])
    assert (opened.workspace.recipe, opened.workspace.spec, opened.view_state.looks) == (
        workspace.recipe,
        workspace.spec,
        2,
    )

    (theirs / "raw" / "cars.csv").rename(theirs / "cars.csv")
    (theirs / "raw" / "cars.csv").write_text("another file of that name")
    assert load_project(theirs / "p.fitbench").workspace.files[0].path == str(theirs / "cars.csv")


def test_a_replaced_file_keeps_its_group_and_group_write(tmp_path):
    target = tmp_path / "shared"
    target.touch()
    group = 4321 if os.geteuid() == 0 else [os.getegid(), *os.getgroups()][-1]
    os.chown(target, -1, group)
    target.chmod(0o664)
    write(target)
    assert (target.stat().st_gid, stat.S_IMODE(target.stat().st_mode)) == (group, 0o664)


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGTERM])
def test_a_hang_up_leaves_no_part_file(tmp_path, ending):
    program = f"""
import pathlib, signal
from fitbench.core.saving.files import writing
signal.signal({ending.value}, signal.SIG_DFL)
with writing(pathlib.Path("out")):
    signal.raise_signal({ending.value})
"""
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == -ending
    assert not list(tmp_path.iterdir())
