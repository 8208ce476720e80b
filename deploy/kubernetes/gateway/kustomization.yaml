apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - statefulset.yaml
  - services.yaml
  - scaling.yaml
configMapGenerator:
  - name: genai-gateway
    files: [collector.yaml]
images:
  - name: genai-collector
    newName: registry.example/genai-collector
    newTag: 0.1.0
