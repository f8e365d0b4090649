"""A workspace that has an admin keeps one."""

import pytest
from click.testing import CliRunner

from tablegate.access.caller import OPERATOR
from tablegate.access.members import add_member, current_members
from tablegate.errors import Refusal
from tablegate.tables.spaces.ownership import remove_member
from tablegate.tools.admitting import set_role
from tablegate.tools.call import Call
from tablegate_local.cli import main
from tests.support.site import ADMIN, JANE

WAYS_OUT = [lambda call, email: set_role(call, email, "member"), remove_member]


def test_the_last_admin_goes_only_once_there_is_another_and_the_audit_says_who(tmp_path):
    def run(line):
        return CliRunner().invoke(main, [*line.split(), "--data", str(tmp_path)], catch_exceptions=False)

    run(f"member add {ADMIN} --role admin")
    run(f"member add {JANE}")
    for line in (
        f"member role {ADMIN} member",
        f"member remove {ADMIN}",
        f"member remove {ADMIN} --transfer-to {JANE}",
    ):
        refused = run(line)
        assert (refused.exit_code, f"{ADMIN} is the last admin" in refused.output) == (1, True)
    for line in (f"groups {ADMIN} sales", f"role {JANE} admin", f"role {ADMIN} member"):
        assert run(f"member {line}").exit_code == 0
    assert run(f"member remove {JANE}").exit_code == 1
    changes = [line.split()[2:] for line in run("audit --since 1d").output.splitlines() if " role " in line]
    assert changes[2:] == [["operator", "role", JANE, "admin"], ["operator", "role", ADMIN, "member"]]


@pytest.mark.parametrize(("first", "between"), [WAYS_OUT, WAYS_OUT[::-1]])
def test_of_two_admins_who_go_at_once_one_stays(make_deployment, state, monkeypatch, first, between):
    call, commit = Call(make_deployment(state=state), OPERATOR, "test"), state.commit
    for email in (ADMIN, JANE):
        add_member(state, email, "admin")

    def commit_late(*changes):
        monkeypatch.setattr(state, "commit", commit)
        between(call, JANE)
        commit(*changes)

    monkeypatch.setattr(state, "commit", commit_late)
    with pytest.raises(Refusal, match="last admin"):
        first(call, ADMIN)
    assert [member.email for member in current_members(state) if member.role == "admin"] == [ADMIN]
