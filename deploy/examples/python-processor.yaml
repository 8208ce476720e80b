# From the repository's root:
#   BACKEND=http://127.0.0.1:6006 genai-collector run --config deploy/examples/python-processor.yaml
receivers:
  otlp:
processors:
  normalize:
  python:
    function: support_policy:apply
    path: deploy/examples
exporters:
  otlp_http:
    endpoint: ${env:BACKEND}
service:
  pipelines:
    traces: {receivers: [otlp], processors: [normalize, python], exporters: [otlp_http]}
