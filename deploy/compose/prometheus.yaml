global:
  scrape_interval: 5s
  evaluation_interval: 5s
rule_files:
  - ../monitoring/alerts.yaml
scrape_configs:
  - job_name: genai-collector
    static_configs:
      - targets: [collector:8888]
