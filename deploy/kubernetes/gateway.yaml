apiVersion: apps/v1
kind: Deployment
metadata:
  name: waybill-gateway
spec:
  replicas: 2
  selector:
    matchLabels: {app: waybill-gateway}
  template:
    metadata:
      labels: {app: waybill-gateway}
    spec:
      containers:
        - name: waybill
          image: waybill
          args: [serve, --role, gateway]
          envFrom:
            - configMapRef: {name: waybill}
            - secretRef: {name: waybill}
            - secretRef: {name: waybill-gateway-kafka}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: waybill-gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: waybill-gateway}
---
apiVersion: v1
kind: Service
metadata:
  name: waybill
spec:
  selector: {app: waybill-gateway}
  ports:
    - {name: http, port: 80, targetPort: http}
