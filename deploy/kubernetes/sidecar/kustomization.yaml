apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - job.yaml
patches:
  - path: sidecar.yaml
    target:
      labelSelector: genai-collector/sidecar=true
configMapGenerator:
  - name: genai-sidecar
    files: [collector.yaml]
images:
  - name: genai-collector
    newName: registry.example/genai-collector
    newTag: 0.1.0
  - name: app
    newName: registry.example/app
    newTag: 1.0.0
