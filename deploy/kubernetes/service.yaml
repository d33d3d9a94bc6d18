apiVersion: v1
kind: Service
metadata:
  name: intentd
spec:
  selector:
    app.kubernetes.io/component: server
  ports:
    - name: http
      port: 8000
      targetPort: http
