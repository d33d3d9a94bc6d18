apiVersion: apps/v1
kind: Deployment
metadata:
  name: intentd
spec:
  # The autoscaler owns the number of replicas.
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/component: server
  template:
    metadata:
      labels:
        app.kubernetes.io/component: server
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # They would add INTENTD_* variables.
      terminationGracePeriodSeconds: 20
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/component: server
      containers:
        - name: intentd
          image: intentd
          args: [serve]
          env:
            - name: INTENTD_API_KEY
              valueFrom:
                secretKeyRef:
                  name: intentd
                  key: api-key
          ports:
            - name: http
              containerPort: 8000
          startupProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            preStop:
              # Requests keep arriving until every node has dropped this pod from the Service.
              exec:
                command: [sleep, "5"]
          resources:
            requests: {cpu: "1", memory: 768Mi}
            # The CPU limit also sets the number of scoring threads.
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: models
          persistentVolumeClaim:
            claimName: intentd-models
        - name: tmp
          emptyDir: {}
