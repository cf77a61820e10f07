# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
tests:
  - name: each rule fires for the sick and not for the sound
    interval: 1m
    input_series:
      - { series: 'pgaq_up{database="a"}', values: '0x20' }
      - { series: 'pgaq_up{database="b"}', values: '1x20' }
      - { series: 'pgaq_queue_oldest_ready_age_seconds{queue="q",kind="queue"}', values: '1000x20' }
      - { series: 'pgaq_queue_oldest_ready_age_seconds{queue="e",kind="exception"}', values: '1000x20' }
      - { series: 'pgaq_queue_dead_letters{queue="q",instance="one"}', values: '2x20' }
      - { series: 'pgaq_queue_dead_letters{queue="q",instance="two"}', values: '2x20' }
      - { series: 'pgaq_route_state{route="f",state="failing"}', values: '1x20' }
      - { series: 'pgaq_route_state{route="d",state="diverged"}', values: '1x20' }
      - { series: 'pgaq_route_state{route="slow",state="running"}', values: '1x20' }
      - { series: 'pgaq_route_state{route="nightly",state="running"}', values: '0x20' }
      - { series: 'pgaq_route_lag_seconds{route="slow"}', values: '1000x20' }
      - { series: 'pgaq_route_lag_seconds{route="nightly"}', values: '1000x20' }
      - { series: 'pgaq_ring_capacity{queue="r"}', values: '100x20' }
      - { series: 'pgaq_ring_unread{queue="r",consumer="slow"}', values: '90x20' }
      - { series: 'pgaq_ring_unread{queue="r",consumer="fast"}', values: '5x20' }
      - { series: 'pgaq_findings{finding="fsync_off"}', values: '1x20' }
      - { series: 'pgaq_findings{finding="tables_locked"}', values: '1x20' }
      - { series: 'pgaq_findings{finding="dead_letters"}', values: '1x20' }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="PgaqDatabaseUnreadable"}', value: 1 }
          - { labels: '{alertname="PgaqBacklogOld"}', value: 1 }
          - { labels: '{alertname="PgaqDeadLetters"}', value: 1 }
          - { labels: '{alertname="PgaqRouteFailing"}', value: 1 }
          - { labels: '{alertname="PgaqRouteDiverged"}', value: 1 }
          - { labels: '{alertname="PgaqRouteLagging"}', value: 1 }
          - { labels: '{alertname="PgaqRingNearlyFull"}', value: 1 }
          - { labels: '{alertname="PgaqBlocked"}', value: 1 }
          - { labels: '{alertname="PgaqNeedsDoctor"}', value: 1 }
  - name: silence is an alarm
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - { labels: '{alertname="PgaqDaemonDown"}', value: 1 }
  - name: each database that loses its last daemon is an alarm, while other daemons live
    interval: 1m
    input_series:
      - { series: 'pgaq_up{database="shop",instance="one"}', values: '1x5 stale' }
      - { series: 'pgaq_up{database="shop",instance="two"}', values: '1x5 stale' }
      - { series: 'pgaq_up{database="depot",instance="one"}', values: '1x5 stale' }
      - { series: 'pgaq_up{database="office",instance="one"}', values: '1x5 stale' }
      - { series: 'pgaq_up{database="office",instance="three"}', values: '1x180' }
    alert_rule_test:
      - { alertname: PgaqDaemonDown, eval_time: 5m, exp_alerts: [] }
      - alertname: PgaqDaemonDown
        eval_time: 3h
        exp_alerts:
          - exp_labels: { database: shop, severity: critical }
            exp_annotations:
              summary: No pgaq daemon answers for shop, so routes, schedules and housekeeping may have stopped.
          - exp_labels: { database: depot, severity: critical }
            exp_annotations:
              summary: No pgaq daemon answers for depot, so routes, schedules and housekeeping may have stopped.
