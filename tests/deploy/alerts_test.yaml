# For `promtool test rules`. Samples are a minute apart, and a check with no exp_alerts expects silence.
rule_files:
  - ../../deploy/monitoring/alerts.yaml
tests:
  - name: Unreachable
    interval: 1m
    input_series:
      - series: 'up{job="genai-collector", instance="a"}'
        values: 1 0+0x7 1
      - series: 'up{job="other", instance="b"}'
        values: 0+0x9
    alert_rule_test:
      - {alertname: GenaiCollectorUnreachable, eval_time: 4m}
      - alertname: GenaiCollectorUnreachable
        eval_time: 7m
        exp_alerts:
          - exp_labels: {job: genai-collector, instance: a, severity: warning}
            exp_annotations:
              summary: a does not answer scrapes.
      - {alertname: GenaiCollectorUnreachable, eval_time: 9m}

  - name: RefusingData
    interval: 1m
    input_series:
      - series: 'genai_collector_receiver_requests_total{job="genai-collector", instance="a", data_type="traces", status="unavailable"}'
        values: 0 1 1 1 1 1+1x9 10+0x5
      - series: 'genai_collector_receiver_requests_total{job="genai-collector", instance="a", data_type="traces", status="ok"}'
        values: 0+9x20
    alert_rule_test:
      - {alertname: GenaiCollectorRefusingData, eval_time: 4m}
      - alertname: GenaiCollectorRefusingData
        eval_time: 12m
        exp_alerts:
          - exp_labels: {job: genai-collector, instance: a, data_type: traces, status: unavailable, severity: critical}
            exp_annotations:
              summary: a asks senders of traces to retry, and they will give up. Its log says why.
      - {alertname: GenaiCollectorRefusingData, eval_time: 19m}

  - name: InvalidRequests
    interval: 1m
    input_series:
      - series: 'genai_collector_receiver_requests_total{job="genai-collector", instance="a", data_type="traces", status="unauthenticated"}'
        values: 0+1x20
      - series: 'genai_collector_receiver_requests_total{job="genai-collector", instance="a", data_type="traces", status="unavailable"}'
        values: 0+1x20
      - series: 'genai_collector_receiver_requests_total{job="genai-collector", instance="a", data_type="traces", status="ok"}'
        values: 0+9x20
    alert_rule_test:
      - {alertname: GenaiCollectorInvalidRequests, eval_time: 5m}
      - alertname: GenaiCollectorInvalidRequests
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: genai-collector, instance: a, data_type: traces, status: unauthenticated, severity: warning}
            exp_annotations:
              summary: a answers unauthenticated, which senders do not retry.

  - name: DestinationDown
    interval: 1m
    input_series:
      - series: 'genai_collector_exporter_down{job="genai-collector", instance="a", exporter="otlp_http", data_type="traces"}'
        values: 0 1 1 0 1+0x7 0
    alert_rule_test:
      - {alertname: GenaiCollectorDestinationDown, eval_time: 6m}
      - alertname: GenaiCollectorDestinationDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: genai-collector, instance: a, exporter: otlp_http, data_type: traces, severity: warning}
            exp_annotations:
              summary: a cannot deliver traces to otlp_http, and is storing them.
      - {alertname: GenaiCollectorDestinationDown, eval_time: 12m}

  - name: QueueFilling
    interval: 1m
    input_series:
      - series: 'otelcol_exporter_queue_size{job="genai-collector", instance="a", exporter="otlp_http", data_type="traces"}'
        values: 0+10x9 0
      - series: 'otelcol_exporter_queue_capacity{job="genai-collector", instance="a", exporter="otlp_http", data_type="traces"}'
        values: 100+0x10
    alert_rule_test:
      - {alertname: GenaiCollectorQueueFilling, eval_time: 7m}
      - alertname: GenaiCollectorQueueFilling
        eval_time: 9m
        exp_alerts:
          - exp_labels: {job: genai-collector, instance: a, exporter: otlp_http, data_type: traces, severity: critical}
            exp_annotations:
              summary: The traces queue of otlp_http on a is 90% full.
      - {alertname: GenaiCollectorQueueFilling, eval_time: 10m}

  - name: DataSetAside
    interval: 1m
    input_series:
      - series: 'genai_collector_set_aside_bytes{job="genai-collector", instance="a", exporter="otlp_http", data_type="traces"}'
        values: 0 0 512 0
    alert_rule_test:
      - {alertname: GenaiCollectorDataSetAside, eval_time: 1m}
      - alertname: GenaiCollectorDataSetAside
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job: genai-collector, instance: a, exporter: otlp_http, data_type: traces, severity: warning}
            exp_annotations:
              summary: a has set aside traces of otlp_http. Run `genai-collector queue status` there.
      - {alertname: GenaiCollectorDataSetAside, eval_time: 3m}

  - name: ItemsRejected
    interval: 1m
    input_series:
      - series: 'genai_collector_exporter_rejected_items_total{job="genai-collector", instance="a", exporter="otlp_http", data_type="traces"}'
        values: 0 0 3+0x20
    alert_rule_test:
      - {alertname: GenaiCollectorItemsRejected, eval_time: 1m}
      - alertname: GenaiCollectorItemsRejected
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: genai-collector, instance: a, exporter: otlp_http, data_type: traces, severity: warning}
            exp_annotations:
              summary: otlp_http on a drops some traces with a partial success.
      - {alertname: GenaiCollectorItemsRejected, eval_time: 15m}
