apiVersion: 1
providers:
  - {name: waybill, type: file, options: {path: /etc/grafana/dashboards}}
