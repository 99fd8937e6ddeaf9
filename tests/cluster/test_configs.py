"""The files in cluster/ against their schemas, and against each other."""

import json
import re
import shlex
import signal
import subprocess
import sys
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import jsonschema
import kubernetes_validate
import pytest
import yaml
from packaging.version import Version

from distdt import __version__
from tests.ray_fixtures import ROOT

DOCKERFILE = (ROOT / "cluster" / "Dockerfile").read_text()
IMAGE = f"YOUR_REGISTRY/distdt:{__version__}"


def load(name):
    return yaml.safe_load((ROOT / "cluster" / name).read_text())


@pytest.mark.skipif(Version(version("ray")) < Version("2.61"), reason="needs `auth_mode`")
def test_the_launcher_config_fits_rays_schema():
    config = load("launcher.yaml")
    schema = json.loads((files("ray") / "autoscaler" / "ray-schema.json").read_text())
    jsonschema.validate(config, schema)
    assert (config["auth_mode"], config["docker"]["image"]) == ("token", IMAGE)
    assert config["head_node_type"] in config["available_node_types"]


def test_the_rayjobs_pods_fit_the_kubernetes_schema():
    job = load("rayjob.yaml")
    cluster = job["spec"]["rayClusterSpec"]
    for group in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"]):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": job["metadata"], **group["template"]}
        kubernetes_validate.validate(pod, "1.33", strict=True)
        assert [container["image"] for container in pod["spec"]["containers"]] == [IMAGE]
    assert cluster["authOptions"] == {"mode": "token"}
    assert f"ARG RAY_VERSION={cluster['rayVersion']}\n" in DOCKERFILE
    assert all((ROOT / name).exists() for name in shlex.split(job["spec"]["entrypoint"])[1:3])


def test_the_runtime_environment_is_one_that_ray_accepts():
    from ray.runtime_env import RuntimeEnv

    settings = load("runtime-env.yaml")
    assert set(settings) <= RuntimeEnv.known_fields
    assert RuntimeEnv(**settings).pip_config()["packages"] == settings["pip"]
    assert settings["pip"] == ["${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}"]  # and no Ray of its own


def test_the_docs_give_the_range_of_ray_that_is_required():
    (oldest,) = re.findall(r'"ray\[default\]>=([\d.]+),<3"', (ROOT / "pyproject.toml").read_text())
    assert f"Ray {oldest} or any later 2.x" in (ROOT / "docs" / "clusters.md").read_text()


def test_the_image_has_our_ray_and_copies_files_that_exist():
    (pinned,) = re.findall(r"^ray==(.*)", (ROOT / "constraints.txt").read_text(), re.MULTILINE)
    assert f"ARG RAY_VERSION={pinned}\n" in DOCKERFILE
    assert "RAY_AUTH_MODE=token" in DOCKERFILE
    sources = " ".join(re.findall(r"^COPY --chown=ray (.*) \S+$", DOCKERFILE, re.MULTILINE))
    assert "distdt" in sources
    assert [name for name in sources.split() if not (ROOT / name).exists()] == []


def test_the_local_cluster_prints_its_token_and_cleans_up():
    command = [sys.executable, ROOT / "cluster" / "local.py", "--nodes", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as script:
        try:
            assert "127.0.0.1:" in script.stdout.readline()
            settings = dict(item.split("=") for item in shlex.split(script.stdout.readline())[1:])
            token = Path(settings["RAY_AUTH_TOKEN_PATH"])
            assert token.parent.stat().st_mode & 0o077 == 0
        finally:
            script.send_signal(signal.SIGTERM)
    assert script.returncode == 0
    assert not token.parent.exists()
