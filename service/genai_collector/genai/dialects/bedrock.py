"""OpenTelemetry's instrumentations of the AWS SDKs, which pass on Bedrock's count without the cache."""

from ..extraction.dialect import Dialect

DIALECT = Dialect(
    "bedrock",
    ("gen_ai.",),
    lambda keys: "rpc.system" in keys and keys.any_of("rpc.service", "aws.request_id"),
    counts_cache_beside=lambda span: span.text("rpc.system") == b"aws-api",
)
