"""A one-node Kafka cluster in KRaft mode, on loopback."""

import base64
import contextlib
import socket
import subprocess
import time
import uuid
from pathlib import Path
from typing import Self

import trustme
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient, NewTopic
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)

_JARS = Path(__file__).resolve().parents[2] / ".peers" / "kafka" / "lib"
_JAVA = ("java", "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{_JARS}/*")
_START_SECONDS = 120


def _free_addresses(count: int) -> list[str]:
    with contextlib.ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [f"127.0.0.1:{listener.getsockname()[1]}" for listener in listeners]


class KafkaBroker:
    """Listens in plain text on `address`. Its data and ports survive `kill` and `start`.

    With `secure`, it also listens on `secure_address` with TLS (trust `ca_file`) and SASL PLAIN.
    """

    username, password = "collector", "test-password"

    def __init__(self, folder: Path, secure: bool = False) -> None:
        self.address, self._controller_address, self.secure_address = _free_addresses(3)
        self.ca_file = folder / "ca.pem"
        self._folder = folder
        self._log = folder / "broker.log"
        self._config = folder / "server.properties"
        self._secure = secure
        self._process: subprocess.Popen[bytes] | None = None

    @staticmethod
    def installed() -> bool:
        return any(_JARS.glob("kafka_*.jar"))

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        if not self._config.exists():
            self._format()
        with self._log.open("ab") as log:
            self._process = subprocess.Popen([*_JAVA, "kafka.Kafka", self._config], stdout=log, stderr=log)
        deadline = time.monotonic() + _START_SECONDS
        while not self._serving():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"Kafka did not start:\n{self._log.read_text()[-3000:]}")
            time.sleep(0.2)

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def restart(self) -> None:
        self.kill()
        self.start()

    def create_topic(self, name: str, partitions: int = 4) -> None:
        admin = self._admin()
        admin.create_topics([NewTopic(name, partitions, 1)])[name].result(30)

    def _admin(self) -> AdminClient:
        return AdminClient({"bootstrap.servers": self.address, "log_level": 0})

    def _serving(self) -> bool:
        try:
            return bool(self._admin().list_topics(timeout=1).brokers)
        except KafkaException:
            return False

    def _format(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        settings = self._settings() | (self._security_settings() if self._secure else {})
        self._config.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        command = [*_JAVA, "kafka.tools.StorageTool", "format", f"--cluster-id={cluster_id}"]
        result = subprocess.run([*command, f"--config={self._config}"], capture_output=True, check=False)
        if result.returncode:
            raise RuntimeError(f"Kafka could not format its storage:\n{result.stderr.decode()[-3000:]}")

    def _settings(self) -> dict[str, object]:
        clients = f"PLAINTEXT://{self.address}"
        if self._secure:
            clients += f",SASL_SSL://{self.secure_address}"
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "log.dirs": self._folder / "data",
            "listeners": f"{clients},CONTROLLER://{self._controller_address}",
            "advertised.listeners": clients,
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{self._controller_address}",
            "num.partitions": 4,
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            # Tests should not wait out the defaults when a consumer or the broker is killed.
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "broker.session.timeout.ms": 4000,
            "broker.heartbeat.interval.ms": 500,
        }

    def _security_settings(self) -> dict[str, object]:
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca_file)
        certificate = authority.issue_cert("127.0.0.1", "localhost")
        # Kafka reads only PKCS #8 keys.
        key = load_pem_private_key(certificate.private_key_pem.bytes(), password=None)
        keystore = self._folder / "broker.pem"
        keystore.write_bytes(
            key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
            + certificate.cert_chain_pems[0].bytes()
        )
        login = "org.apache.kafka.common.security.plain.PlainLoginModule required"
        account = f'user_{self.username}="{self.password}"'
        return {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": keystore,
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": f"{login} {account};",
        }
