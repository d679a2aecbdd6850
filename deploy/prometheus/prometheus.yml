global:
  scrape_interval: 15s

rule_files: [alerts*.rules.yml]

scrape_configs:
  - job_name: waybill
    dns_sd_configs:
      - {names: [gateway, worker], type: A, port: 8080}
