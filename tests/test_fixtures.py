import pytest


@pytest.mark.parametrize(("ci", "outcome"), [("true", pytest.fail), ("", pytest.skip)])
def test_absent_benchmark_files_fail_in_ci_and_skip_elsewhere(request, monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with monkeypatch.context() as patch, pytest.raises(BaseException, match="not at") as raised:
        patch.setattr("pathlib.Path.is_dir", lambda path: False)
        request.getfixturevalue("shared")
    assert raised.type is outcome.Exception
