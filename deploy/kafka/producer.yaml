# Beside each application: rewrite, and write to the topics otlp_spans, otlp_logs and otlp_metrics.
receivers:
  otlp:
processors:
  normalize:
exporters:
  kafka:
    brokers: ["${env:KAFKA_BROKER:-localhost:9092}"]
    # tls: {ca_file: /etc/kafka/ca.pem}
    # auth:
    #   sasl: {mechanism: SCRAM-SHA-512, username: collector, password: "${env:KAFKA_PASSWORD}"}
service:
  pipelines:
    traces: {receivers: [otlp], processors: [normalize], exporters: [kafka]}
    logs: {receivers: [otlp], processors: [normalize], exporters: [kafka]}
    metrics: {receivers: [otlp], exporters: [kafka]}
