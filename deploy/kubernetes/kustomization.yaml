# Kafka, PostgreSQL, an Ingress and the Secret `waybill` are yours to provide. See docs/cluster.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [gateway.yaml, worker.yaml]
patches:
  - {path: node.yaml, target: {kind: Deployment}}
images:
  - {name: waybill, newName: registry.example.com/waybill, newTag: "0"}
configMapGenerator:
  - name: waybill
    literals:
      - WAYBILL_PUBLIC_URL=https://book.example.com
      - WAYBILL_KAFKA=kafka:9093
      - WAYBILL_KAFKA_TLS=true
      - WAYBILL_KAFKA_SASL=SCRAM-SHA-512
      - WAYBILL_AUTH_JWKS_URL=https://login.example.com/.well-known/jwks.json
      - WAYBILL_AUTH_ISSUER=https://login.example.com/
      - WAYBILL_CURRENCY=USD
