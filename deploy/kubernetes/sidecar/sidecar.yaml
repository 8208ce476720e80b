# Added to every workload labelled genai-collector/sidecar=true, whatever its kind and name.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      initContainers:
        - name: genai-collector
          image: genai-collector
          # A native sidecar: it starts before the application and stops after it.
          restartPolicy: Always
          env:
            # A variable, so that `kubectl exec ... genai-collector queue status` finds it too.
            - {name: GENAI_COLLECTOR_CONFIG, value: /etc/genai-collector/collector.yaml}
          ports:
            - {name: genai-admin, containerPort: 8888}
          # No readiness probe: telemetry should not take the application out of service.
          startupProbe:
            httpGet: {path: /readyz, port: genai-admin}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: genai-admin}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 100m, memory: 192Mi, ephemeral-storage: 2Gi}
            limits: {cpu: "1", memory: 512Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: genai-queue, mountPath: /var/lib/genai-collector}
            - {name: genai-config, mountPath: /etc/genai-collector, readOnly: true}
      volumes:
        - name: genai-queue
          emptyDir: {sizeLimit: 2Gi}
        - name: genai-config
          configMap: {name: genai-sidecar}
