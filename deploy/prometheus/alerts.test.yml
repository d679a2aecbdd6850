rule_files: [alerts.rules.yml]
tests:
  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="waybill",instance="a"}', values: 0x30}
      - {series: 'waybill_bookings_needing_attention{reason="capture_failed"}', values: 1x30}
      - {series: 'waybill_tool_calls_total{tool="trip"}', values: 0+100x30}
      - {series: 'waybill_tool_failures_total{tool="trip",code="TIMEOUT"}', values: 0+10x30}
      - {series: 'waybill_tool_duration_seconds_bucket{tool="trip",le="10"}', values: 0+50x30}
      - {series: 'waybill_tool_duration_seconds_bucket{tool="trip",le="+Inf"}', values: 0+100x30}
      - {series: 'waybill_projection_lag_seconds{projection="index"}', values: 90x30}
      - {series: waybill_kafka_consumer_lag, values: 5000x30}
      - {series: waybill_unknown_payments, values: 1x30}
      - {series: waybill_kafka_dead_letters_total, values: 0+1x30}
      - {series: waybill_call_records_dropped_total, values: 0+1x30}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 25m
        exp_samples: [{labels: "{}", value: 9}]
  - name: bad arguments and long polls raise none
    interval: 1m
    input_series:
      - {series: 'up{job="waybill",instance="a"}', values: 1x30}
      - {series: 'waybill_bookings_needing_attention{reason="capture_failed"}', values: 0x30}
      - {series: 'waybill_tool_calls_total{tool="trip"}', values: 0+100x30}
      - {series: 'waybill_tool_failures_total{tool="trip",code="INVALID_ARGUMENTS"}', values: 0+50x30}
      - {series: 'waybill_tool_duration_seconds_bucket{tool="book",le="10"}', values: 0+50x30}
      - {series: 'waybill_tool_duration_seconds_bucket{tool="book",le="+Inf"}', values: 0+100x30}
      - {series: 'waybill_projection_lag_seconds{projection="index"}', values: 1x30}
      - {series: waybill_kafka_consumer_lag, values: 20x30}
      - {series: waybill_unknown_payments, values: 0x30}
      - {series: waybill_kafka_dead_letters_total, values: 3x30}
      - {series: waybill_call_records_dropped_total, values: 0x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 25m, exp_samples: []}
