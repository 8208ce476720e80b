apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  labels:
    genai-collector/sidecar: "true"
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: app}
  template:
    metadata:
      labels: {app.kubernetes.io/name: app}
    spec:
      # Shared: the application stops first, and the collector then takes up to 3 s + 20 s.
      terminationGracePeriodSeconds: 60
      containers:
        - name: app
          image: app
          env:
            - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://127.0.0.1:4318"}
            - {name: OTEL_EXPORTER_OTLP_PROTOCOL, value: http/protobuf}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
