apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - volume.yaml
  - deployment.yaml
  - service.yaml
  - scaling.yaml
  - train.yaml
labels:
  - pairs:
      app.kubernetes.io/name: intentd
    includeSelectors: true
images:
  # Build the Dockerfile, push it, and name it here.
  - name: intentd
    newName: intentd
    newTag: local
