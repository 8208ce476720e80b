apiVersion: batch/v1
kind: Job
metadata:
  name: batch
  labels:
    genai-collector/sidecar: "true"
spec:
  template:
    spec:
      restartPolicy: Never
      # The queue ends with the pod, so the collector may wait out a short outage. It exits once it is empty.
      terminationGracePeriodSeconds: 330
      initContainers:
        - name: genai-collector
          env:
            - {name: DRAIN_TIMEOUT, value: 300s}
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
