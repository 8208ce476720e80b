"""What Kustomize builds, against the Kubernetes schemas and the collector's own settings."""

from copy import deepcopy
from functools import cache
from pathlib import Path

import pytest
import yaml
from kubernetes_validate.utils import ValidationError, validate

from genai_collector.config.loading import load
from genai_collector.config.options import Options
from tests.deploy.tools import DEPLOY, KUSTOMIZE, run

# The first release with native sidecars on by default, and a recent one.
VERSIONS = ("1.29", "1.37")
each_workload = pytest.mark.parametrize(
    ("base", "kind"), [("sidecar", "Deployment"), ("sidecar", "Job"), ("gateway", "StatefulSet")]
)


@cache
def build(base):
    return list(yaml.safe_load_all(run(KUSTOMIZE, "build", DEPLOY / "kubernetes" / base)))


def resource(base, kind):
    (found,) = [each for each in build(base) if each["kind"] == kind]
    return deepcopy(found)


def pod_and_collector(workload):
    pod = workload["spec"]["template"]["spec"]
    containers = pod.get("initContainers", []) + pod["containers"]
    return pod, next(each for each in containers if each["name"] == "genai-collector")


def quantity(text):
    return int(text[:-2]) << {"Mi": 20, "Gi": 30}[text[-2:]]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("base", ["sidecar", "gateway"])
def test_every_resource_fits_the_schema(base, version):
    assert {validate(each, version, strict=True) for each in build(base)} == {version}


@pytest.mark.parametrize(
    "mistake", [{"restartPolice": "Always"}, {"securityContext": {"runAsNonRoot": "yes"}}, {"ports": [{}]}]
)
def test_the_schema_catches_a_mistake(mistake):
    job = resource("sidecar", "Job")
    pod_and_collector(job)[1].update(mistake)
    with pytest.raises(ValidationError):
        validate(job, VERSIONS[-1], strict=True)


@pytest.mark.parametrize("kind", ["Deployment", "Job"])
def test_the_sidecar_is_ready_before_the_application_starts(kind):
    pod, collector = pod_and_collector(resource("sidecar", kind))
    assert collector in pod["initContainers"]
    assert collector["restartPolicy"] == "Always"
    assert collector["startupProbe"]["httpGet"]["path"] == "/readyz"


@each_workload
def test_the_pod_meets_the_restricted_profile(base, kind):
    pod, collector = pod_and_collector(resource(base, kind))
    assert collector["securityContext"]["readOnlyRootFilesystem"]
    for container in (collector, *pod["containers"]):
        restricted = {
            "runAsNonRoot": True,
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            "seccompProfile": {"type": "RuntimeDefault"},
        }
        assert restricted.items() <= container["securityContext"].items()


@each_workload
def test_the_pod_leaves_the_time_and_the_disk_that_its_config_needs(base, kind, tmp_path, monkeypatch):
    workload, config_map = resource(base, kind), resource(base, "ConfigMap")
    pod, collector = pod_and_collector(workload)
    variables = {each["name"]: each["value"] for each in collector["env"]}
    for name, value in (variables | {"BACKEND_URL": "https://backend.example"}).items():
        monkeypatch.setenv(name, value)
    volumes = {each["name"]: each for each in pod["volumes"]}
    volumes |= {each["metadata"]["name"]: each for each in workload["spec"].get("volumeClaimTemplates", [])}
    mounted = {each["mountPath"]: volumes[each["name"]] for each in collector["volumeMounts"]}
    path = Path(variables["GENAI_COLLECTOR_CONFIG"])
    assert mounted[str(path.parent)]["configMap"]["name"] == config_map["metadata"]["name"]
    (tmp_path / path.name).write_text(config_map["data"][path.name])
    config = load(Options(config=(tmp_path / path.name,)))

    shutdown = config.service.shutdown
    assert pod["terminationGracePeriodSeconds"] >= shutdown.grace_period + shutdown.drain_timeout + 10
    volume = mounted["/var/lib/genai-collector"]
    size = (
        volume["emptyDir"]["sizeLimit"]
        if base == "sidecar"
        else volume["spec"]["resources"]["requests"]["storage"]
    )
    assert quantity(size) > sum(
        config.exporters[name].sending_queue.capacity
        for pipeline in config.service.pipelines.values()
        for name in pipeline.exporters
    )


def test_the_services_lead_to_the_gateway():
    workload = resource("gateway", "StatefulSet")
    ports = {each["name"]: each["containerPort"] for each in pod_and_collector(workload)[1]["ports"]}
    services = {
        each["metadata"]["name"]: each["spec"] for each in build("gateway") if each["kind"] == "Service"
    }
    for service in services.values():
        assert service["selector"] == workload["spec"]["template"]["metadata"]["labels"]
        assert all(ports[each["targetPort"]] == each["port"] for each in service["ports"])
    headless = workload["spec"]["serviceName"]
    assert services[headless]["clusterIP"] == "None"
    assert f"dns:///{headless}:4317" in resource("sidecar", "ConfigMap")["data"]["collector.yaml"]
