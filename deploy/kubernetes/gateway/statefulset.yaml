apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: genai-gateway
spec:
  serviceName: genai-gateway-headless
  podManagementPolicy: Parallel
  # A volume may hold acknowledged data.
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
  selector:
    matchLabels: {app.kubernetes.io/name: genai-gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: genai-gateway}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 45
      securityContext:
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: genai-gateway}
      containers:
        - name: genai-collector
          image: genai-collector
          env:
            # A variable, so that `kubectl exec ... genai-collector queue status` finds it too.
            - {name: GENAI_COLLECTOR_CONFIG, value: /etc/genai-collector/collector.yaml}
          envFrom:
            # BACKEND_URL, and any other variable that collector.yaml names.
            - secretRef: {name: genai-backend}
          ports:
            - {name: otlp-grpc, containerPort: 4317}
            - {name: otlp-http, containerPort: 4318}
            - {name: genai-admin, containerPort: 8888}
          startupProbe:
            httpGet: {path: /readyz, port: genai-admin}
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: genai-admin}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: genai-admin}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            # One worker uses about one core.
            requests: {cpu: "1", memory: 512Mi}
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: queue, mountPath: /var/lib/genai-collector}
            - {name: config, mountPath: /etc/genai-collector, readOnly: true}
      volumes:
        - name: config
          configMap: {name: genai-gateway}
  volumeClaimTemplates:
    - metadata:
        name: queue
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
