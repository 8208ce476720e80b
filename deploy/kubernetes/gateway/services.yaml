# For senders that use one connection.
apiVersion: v1
kind: Service
metadata:
  name: genai-gateway
spec:
  selector: {app.kubernetes.io/name: genai-gateway}
  ports:
    - {name: otlp-grpc, port: 4317, targetPort: otlp-grpc, appProtocol: kubernetes.io/h2c}
    - {name: otlp-http, port: 4318, targetPort: otlp-http, appProtocol: http}
---
# For gRPC senders that balance over every address of a name, as the sidecar does.
apiVersion: v1
kind: Service
metadata:
  name: genai-gateway-headless
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: genai-gateway}
  ports:
    - {name: otlp-grpc, port: 4317, targetPort: otlp-grpc, appProtocol: kubernetes.io/h2c}
