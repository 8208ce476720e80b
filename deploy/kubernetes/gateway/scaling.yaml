apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: genai-gateway
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: genai-gateway}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
  behavior:
    # A removed replica's backlog waits on its volume until that replica is back, so shrink slowly.
    scaleDown:
      stabilizationWindowSeconds: 1800
      policies:
        - {type: Pods, value: 1, periodSeconds: 600}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: genai-gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: genai-gateway}
