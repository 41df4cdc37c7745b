"""An installed kernel needs neither its source nor Go."""

import hashlib
import os
import shutil
import subprocess
import sys
import tarfile

import nbformat

FIRST = "01-your-first-rule.ipynb"


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=1800, **options).stdout


def check_first_tutorial(home):
    """Runs the tutorial that the installed program carries, with nothing on the PATH."""
    env = {"HOME": str(home), "PATH": "", "JUPYTER_DATA_DIR": str(home / "data"), "JUPYTER_PREFER_ENV_PATH": "0"}
    program = home / "data" / "kernels" / "rulelab" / "rulelab"
    subprocess.run([program, "lab"], env=env, capture_output=True, check=False)  # writes them, then finds no Python
    tutorial = home / "rulelab-notebooks" / FIRST
    nb = nbformat.read(tutorial, 4)
    for cell in nb.cells:
        cell.get("outputs", []).clear()
    nbformat.write(nb, tutorial)
    script = "import sys; from nbclient.cli import main; sys.exit(main())"
    run(sys.executable, "-c", script, "--inplace", tutorial, env=env, cwd=home)
    assert tutorial.read_text(encoding="utf-8").count('"image/png": "') >= 3


def test_from_a_release_archive(root, tmp_path):
    platform = "/".join(run("go", "env", "GOOS", "GOARCH").split())
    release = tmp_path / "release"
    run("go", "run", "./kernel/cmd/release", "-o", release, platform, cwd=root)
    checksum, name = (release / "SHA256SUMS").read_text().split()
    assert hashlib.sha256((release / name).read_bytes()).hexdigest() == checksum
    with tarfile.open(release / name) as archive:
        archive.extractall(release, filter="data")
    folder = release / name.removesuffix(".tar.gz")
    assert (folder / "docs" / "commands.md").exists()
    assert (folder / "licenses" / "github.com" / "traefik" / "yaegi" / "LICENSE").exists()

    run(folder / "rulelab", "install", env={"JUPYTER_DATA_DIR": str(tmp_path / "data")})
    shutil.rmtree(release)
    check_first_tutorial(tmp_path)


def test_from_a_clone(root, tmp_path):
    clone = tmp_path / "clone"
    run("git", "clone", "--quiet", "--depth=1", root.as_uri(), clone)
    env = {**os.environ, "JUPYTER_DATA_DIR": str(tmp_path / "data")}
    run("go", "run", "./kernel/cmd/rulelab", "install", cwd=clone, env=env)
    shutil.rmtree(clone)
    check_first_tutorial(tmp_path)
