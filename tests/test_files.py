import stat

import pytest

from pytest_ledger.files import replace_file


@pytest.mark.parametrize("mode", [0o600, 0o666, 0o444, 0o755])
def test_a_replaced_file_keeps_its_mode(tmp_path, mode):
    (path := tmp_path / "file").touch()
    path.chmod(mode)

    replace_file(path, b"new")

    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", mode)


def test_a_link_is_replaced_and_lends_no_mode(tmp_path):
    (target := tmp_path / "target").write_text("old")
    (link := tmp_path / "link").symlink_to(target)

    replace_file(link, b"new")

    assert (target.read_text(), link.lstat().st_mode) == ("old", target.stat().st_mode)


def test_an_error_names_the_file_and_not_its_draft(tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        replace_file(tmp_path / "gone/file", b"")

    assert raised.value.filename == str(tmp_path / "gone/file")
