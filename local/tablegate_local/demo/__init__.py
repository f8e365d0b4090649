"""What `tablegate serve --demo` adds. Each part is added once, and never over something that is already there."""

from tablegate.access.members import current_members
from tablegate.stores.state import Key, Put
from tablegate_local.demo.crm import add_crm
from tablegate_local.demo.datasets import add_datasets
from tablegate_local.folder import CONFIG_FILE
from tablegate_local.target import Target

_LOOKUP = "line-data"
_DATABASE = {
    "name": "Line data",
    "containers": {
        "readings": {
            "table_name": "line-readings",
            "partition_key_path": "/DeviceId",
            "partition_key_type": "number",
            "ttl_seconds": 30 * 24 * 3600,
        },
        "devices": {"table_name": "line-devices", "partition_key_path": "/SerialNumber"},
    },
}
# Remembered, so that a declaration that its user deleted stays deleted.
_DECLARED = Key("demo", "database")


def add_demo(target: Target) -> None:
    _configure(target, add_datasets(target.deployment))
    admins = [member.email for member in current_members(target.deployment.state) if member.role == "admin"]
    if admins:
        add_crm(target.deployment, admins[0])


def _configure(target: Target, filled: list[str]) -> None:
    deployment = target.deployment
    is_own_file = target.config_path == target.require_folder().path / CONFIG_FILE
    if not is_own_file or deployment.state.get(_DECLARED):
        return
    from tablegate_local.loading.config_file import adding, editing, setting

    # Only those that hold the demo's own rows, and that nobody has decided about.
    undecided = {view: {"joinable": True} for view in filled if deployment.config.datasets[view].joinable is None}
    edits = [setting("datasets", undecided)]
    edits += [] if _LOOKUP in deployment.config.databases else [adding("databases", {_LOOKUP: _DATABASE})]
    for edit in edits:
        with editing(target.config_path, edit) as save:
            deployment.config = save()
    deployment.state.commit(Put(_DECLARED, {}))
