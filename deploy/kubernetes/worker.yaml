apiVersion: apps/v1
kind: Deployment
metadata:
  name: waybill-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: waybill-worker}
  template:
    metadata:
      labels: {app: waybill-worker}
    spec:
      containers:
        - name: waybill
          image: waybill
          args: [serve, --role, worker]
          envFrom:
            - configMapRef: {name: waybill}
            - secretRef: {name: waybill}
            - secretRef: {name: waybill-worker-kafka}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: waybill-worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: waybill-worker}
