from click.testing import CliRunner

from tablegate_local.cli import main


def test_a_groups_own_limits_are_cleared_and_the_others_stay(tmp_path):
    def run(line):
        return CliRunner().invoke(main, [*line.split(), "--data", str(tmp_path)])

    run("member add jane@example.com --groups sales")
    run("quota set jane@example.com contacts_daily 7")
    run("quota set jane@example.com bol_shipments_daily 9")
    assert "the usual 5,000 rows" in run("quota clear group:sales contacts_daily").stdout
    assert [line.split()[3] for line in run("quota show").stdout.splitlines()[1:]] == ["5000", "9", "4096"]
    assert "Did you mean" in run("quota clear jane@example.com contact_daily").stderr
