import pytest


@pytest.mark.parametrize(
    "arguments",
    [
        "table --columns h_adj",
        "table --sort h_adj",
        "table --transpose",
        "table --full",
        "table --digits 0",
        "table --figures plots",
        "directed --hops 3",
        "directed --digits 4",
    ],
)
def test_verify_refuses_an_option_that_it_cannot_apply(cli, arguments):
    command, option, *value = arguments.split()
    result = cli(command, "cora", "--verify", option, *value)
    assert result.code == 2 and f"{option} does not apply to --verify" in result.err


def test_verify_is_as_published_already(cli):
    assert cli("table", "cora", "--verify", "--as-published").code == 0
