apiVersion: batch/v1
kind: Job
metadata:
  name: intentd-train
  labels:
    app.kubernetes.io/component: train
spec:
  # A failure is bad data or a version held back, and a retry would only stage another.
  backoffLimit: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/component: train
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: train
          image: intentd
          args: [train, /data/train.csv]
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {cpu: "4", memory: 6Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data, readOnly: true}
            - {name: models, mountPath: /models}
            - {name: home, mountPath: /home/intentd}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: data
          configMap:
            name: intentd-data
        - name: models
          persistentVolumeClaim:
            claimName: intentd-models
        - name: home
          emptyDir: {}
        - name: tmp
          emptyDir: {}
