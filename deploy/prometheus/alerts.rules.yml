groups:
  - name: waybill
    rules:
      - alert: WaybillDown
        expr: up{job="waybill"} == 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} does not answer."}
      - alert: WaybillBookingNeedsAttention
        expr: max by (reason) (waybill_bookings_needing_attention) > 0
        for: 5m
        labels: {severity: page}
        annotations: {summary: "A booking waits for an operator: {{ $labels.reason }}. See /console/attention."}
      - alert: WaybillUnknownPayments
        expr: max(waybill_unknown_payments) > 0
        labels: {severity: page}
        annotations: {summary: "A restore found payments that the log does not know. Run `waybill unknown-payments`."}
      # A model's own mistakes, such as a bad argument, are for the report and not for a pager.
      - alert: WaybillToolFailing
        expr: |
          sum by (tool) (rate(waybill_tool_failures_total{code=~"INTERNAL|TIMEOUT|OVERLOADED|SUPPLIER_UNAVAILABLE|OUTCOME_UNKNOWN"}[5m]))
            / sum by (tool) (rate(waybill_tool_calls_total[5m])) > 0.05
        for: 10m
        labels: {severity: page}
        annotations: {summary: "Over 5% of {{ $labels.tool }} calls fail on our side or a supplier's."}
      - alert: WaybillToolSlow
        expr: histogram_quantile(0.95, sum by (tool, le) (rate(waybill_tool_duration_seconds_bucket{tool!~"book|approval_status"}[5m]))) > 8
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: "The p95 of {{ $labels.tool }} is over 8 s."}
      - alert: WaybillProjectionBehind
        expr: max by (projection) (waybill_projection_lag_seconds) > 60
        for: 5m
        labels: {severity: page}
        annotations: {summary: "The projection {{ $labels.projection }} is over a minute behind."}
      - alert: WaybillCommandsPileUp
        expr: sum(waybill_kafka_consumer_lag) > 1000
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Over 1,000 commands wait in Kafka. Add workers."}
      - alert: WaybillDeadLetters
        expr: sum(increase(waybill_kafka_dead_letters_total[10m])) > 0
        labels: {severity: ticket}
        annotations: {summary: "Records went to the dead-letter topic."}
      - alert: WaybillCallRecordsLost
        expr: sum(increase(waybill_call_records_dropped_total[10m])) > 0
        labels: {severity: ticket}
        annotations: {summary: "Call records were lost while the log was down."}
