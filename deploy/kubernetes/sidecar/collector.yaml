# Beside one application: rewrite, and forward to the gateway.
receivers:
  otlp:
    protocols:
      grpc: {endpoint: "127.0.0.1:4317"}
      http: {endpoint: "127.0.0.1:4318"}
processors:
  normalize:
exporters:
  otlp_grpc:
    # A headless service: requests go to every replica in turn.
    endpoint: ${env:GATEWAY:-dns:///genai-gateway-headless:4317}
    tls: {insecure: true}
    # For each signal. Keep the sum below the volume's sizeLimit, or the pod is evicted with its queue.
    sending_queue: {sizer: bytes, queue_size: 512MiB}
service:
  shutdown:
    drain_timeout: ${env:DRAIN_TIMEOUT:-20s}
  pipelines:
    traces: {receivers: [otlp], processors: [normalize], exporters: [otlp_grpc]}
    logs: {receivers: [otlp], processors: [normalize], exporters: [otlp_grpc]}
    metrics: {receivers: [otlp], exporters: [otlp_grpc]}
