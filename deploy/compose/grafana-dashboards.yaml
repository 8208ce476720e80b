apiVersion: 1
providers:
  - name: genai-collector
    type: file
    options:
      path: /etc/grafana/dashboards
