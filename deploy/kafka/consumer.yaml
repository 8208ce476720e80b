# Run as many as the topics have partitions, each with a data folder that outlives it.
receivers:
  kafka:
    brokers: ["${env:KAFKA_BROKER:-localhost:9092}"]
    group_id: genai-collector
processors:
  usage:
exporters:
  otlp_http:
    endpoint: ${env:BACKEND_URL}
    # A small queue leaves a backlog in Kafka, where it is replicated.
    sending_queue: {sizer: bytes, queue_size: 64MiB}
service:
  pipelines:
    traces: {receivers: [kafka], processors: [usage], exporters: [otlp_http]}
    logs: {receivers: [kafka], exporters: [otlp_http]}
    metrics: {receivers: [kafka], exporters: [otlp_http]}
