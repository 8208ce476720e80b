# A sample application, the collector, Jaeger (localhost:16686) and Grafana (localhost:3000).
name: genai-collector

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  collector:
    <<: *confined
    build: .
    read_only: true
    restart: unless-stopped
    # Shutdown takes up to 3 s for senders and 20 s to drain.
    stop_grace_period: 35s
    environment:
      # Jaeger takes only traces. Logs and metrics go to a file on the volume.
      OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: http://jaeger:4318/v1/traces
      GENAI_COLLECTOR_BACKEND: jaeger
      GENAI_COLLECTOR_USAGE: "true"
    volumes:
      - queue:/var/lib/genai-collector
    ports:
      - 127.0.0.1:4317:4317
      - 127.0.0.1:4318:4318
      - 127.0.0.1:8888:8888
    # So that Jaeger is still there while the collector drains.
    depends_on: [jaeger]

  app:
    <<: *confined
    build: .
    read_only: true
    init: true
    entrypoint: [python, /app.py]
    healthcheck:
      disable: true
    environment:
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
    volumes:
      - ./deploy/compose/app.py:/app.py:ro
    depends_on:
      collector:
        condition: service_healthy

  jaeger:
    <<: *confined
    image: jaegertracing/jaeger:2.13.0
    environment:
      JAEGER_LISTEN_HOST: 0.0.0.0
      # Or Jaeger fills its own store with traces of itself.
      OTEL_TRACES_SAMPLER: always_off
    ports:
      - 127.0.0.1:16686:16686

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    volumes:
      - ./deploy/compose/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/monitoring/alerts.yaml:/etc/monitoring/alerts.yaml:ro
    ports:
      - 127.0.0.1:9090:9090

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.1
    environment:
      # Anyone may look, and nobody can log in.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/genai-collector.json
      # Nothing is sent to or fetched from the internet.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_ANALYTICS_FEEDBACK_LINKS_ENABLED: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    volumes:
      - ./deploy/compose/grafana-datasources.yaml:/etc/grafana/provisioning/datasources/default.yaml:ro
      - ./deploy/compose/grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/default.yaml:ro
      - ./deploy/monitoring/dashboard.json:/etc/grafana/dashboards/genai-collector.json:ro
    ports:
      - 127.0.0.1:3000:3000
    depends_on: [prometheus]

volumes:
  queue:
