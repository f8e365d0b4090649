import json
import shutil
import struct
import subprocess
from pathlib import Path

from tablegate_functions.environment import Settings
from tests.slow.stack.sam_tools import TOOLS
from tests.stack.template import ROOT, Template

AARCH64 = 183
UNCHECKED_HASH = 0b01


def test_the_template_passes_sams_linter(sam):
    assert "is a valid SAM Template" in sam.run("validate", "--lint")


def test_the_default_build_is_for_arm64_with_bytecode_and_within_lambdas_size(sam):
    built = sam.build("default")
    layer = built / "CoreLayer/python"
    assert {struct.unpack_from("<H", path.read_bytes(), 18)[0] for path in layer.rglob("*.so")} == {AARCH64}
    assert not [*layer.glob("chdb*"), *layer.glob("tablegate_local")]
    files = [path for folder in (layer, built / "Web") for path in folder.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 250 * 2**20
    for source in (path for path in files if path.suffix == ".py"):
        bytecode = source.parent / "__pycache__" / f"{source.stem}.cpython-313.pyc"
        assert bytecode.read_bytes()[4] == UNCHECKED_HASH
    for name, function in Template().functions.items():
        module = built / name / function["Handler"].rpartition(".")[0].replace(".", "/")
        assert module.with_suffix(".py").exists() or (module / "__init__.py").exists()


def test_the_build_packages_the_configuration(built):
    packaged = built / "CoreLayer/python/tablegate/default.toml"
    assert packaged.read_text() == (ROOT / "events/local/tablegate.toml").read_text()


def test_a_mistake_in_the_users_own_configuration_stops_the_build(sam, tmp_path):
    checkout = tmp_path / "with a space"
    for folder in ("layers", "functions", "requirements"):
        shutil.copytree(ROOT / folder, checkout / folder)
    shutil.copy(ROOT / "template.yaml", checkout)
    (checkout / "tablegate.toml").write_text("[databases.plant]\nraeders = []\n")
    files = "--template-file", checkout / "template.yaml", "--build-dir", checkout / "build"
    assert "unknown key databases.plant.raeders" in " ".join(sam.run("build", "CoreLayer", *files, fails=True).split())


def test_sam_local_would_give_each_function_the_compose_files_stores(sam, built):
    script, overrides = Path(__file__).with_name("local_variables.py"), ROOT / "events/local/environment.json"
    command = [TOOLS / "bin/python", script, built / "template.yaml", overrides]
    functions = json.loads(subprocess.check_output(command, env=sam.variables))
    assert functions.keys() == Template().functions.keys()
    for settings in map(Settings.read, functions.values()):
        assert (settings.state_table, settings.dynamodb_endpoint) == ("tablegate", "http://dynamodb:8000")
        assert not [name for name, value in settings if value and (name.endswith("_secret") or name.startswith("oidc"))]
    assert {variables["AWS_SAM_LOCAL"] for variables in functions.values()} == {"true"}
    # `sam local start-lambda` knows functions by these names.
    assert set(Settings.read(functions["Router"]).functions.values()) == functions.keys() - {"Router", "OAuth", "Web"}


def test_whatever_changes_a_function_publishes_a_version_in_place_of_the_last(sam, built):
    first = {"ClickHouseUrl": "https://one.example"}
    changes = [{"ClickHouseUrl": "https://two.example"}, {"PublicUrl": "https://data.example"}, {"Layer": "other"}]
    changes += [{"SnapStart": "PublishedVersions"}, {"OidcIssuer": "https://id.example", "OidcClientId": "ours"}]
    parameters = json.dumps([first, *(first | each for each in [*changes, {"RequestBurst": "7"}])])
    script = Path(__file__).with_name("published_versions.py")
    command = [TOOLS / "bin/python", script, built / "template.yaml", parameters]
    before, *after = json.loads(subprocess.check_output(command, env=sam.variables))
    every = len(Template().functions)
    assert list(before.values()) == ["Delete"] * every
    assert [len(each.keys() - before.keys()) for each in after] == [every] * 4 + [2, 0]
