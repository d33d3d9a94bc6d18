apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: intentd-models
spec:
  # Needs a storage class with file locks and atomic renames, such as NFSv4 or CephFS.
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 5Gi
