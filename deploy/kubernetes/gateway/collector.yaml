# Shared by many senders: rewrite what no sidecar has, count usage, and hold the backend's credentials.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: 0.0.0.0:4317
        keepalive:
          server_parameters:
            # Senders then reconnect and look the name up again, which finds new replicas.
            max_connection_age: 1m
            max_connection_age_grace: 30s
      http:
        endpoint: 0.0.0.0:4318
processors:
  normalize:
  usage:
exporters:
  otlp_http:
    endpoint: ${env:BACKEND_URL}
    # headers: {authorization: "Bearer ${env:BACKEND_TOKEN}"}
    # For each signal, on a 10 GiB volume.
    sending_queue: {sizer: bytes, queue_size: 3GiB}
service:
  memory_budget: 128MiB
  telemetry:
    logs: {encoding: json}
  pipelines:
    traces: {receivers: [otlp], processors: [normalize, usage], exporters: [otlp_http]}
    logs: {receivers: [otlp], processors: [normalize], exporters: [otlp_http]}
    metrics: {receivers: [otlp], exporters: [otlp_http]}
