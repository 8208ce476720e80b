groups:
  - name: genai-collector
    rules:
      - alert: GenaiCollectorUnreachable
        expr: up{job="genai-collector"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."

      - alert: GenaiCollectorRefusingData
        expr: rate(genai_collector_receiver_requests_total{job="genai-collector", status="unavailable"}[2m]) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} asks senders of {{ $labels.data_type }} to retry, and they will give up. Its log says why."

      - alert: GenaiCollectorInvalidRequests
        expr: rate(genai_collector_receiver_requests_total{job="genai-collector", status!~"ok|unavailable"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} answers {{ $labels.status }}, which senders do not retry."

      - alert: GenaiCollectorDestinationDown
        expr: genai_collector_exporter_down{job="genai-collector"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot deliver {{ $labels.data_type }} to {{ $labels.exporter }}, and is storing them."

      - alert: GenaiCollectorQueueFilling
        expr: otelcol_exporter_queue_size{job="genai-collector"} / otelcol_exporter_queue_capacity > 0.5
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.data_type }} queue of {{ $labels.exporter }} on {{ $labels.instance }} is {{ $value | humanizePercentage }} full."

      - alert: GenaiCollectorDataSetAside
        expr: genai_collector_set_aside_bytes{job="genai-collector"} > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has set aside {{ $labels.data_type }} of {{ $labels.exporter }}. Run `genai-collector queue status` there."

      - alert: GenaiCollectorItemsRejected
        expr: rate(genai_collector_exporter_rejected_items_total{job="genai-collector"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.exporter }} on {{ $labels.instance }} drops some {{ $labels.data_type }} with a partial success."
