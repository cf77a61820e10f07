# Prometheus alert rules for pgaq. The thresholds are examples: set them to what your users notice.
# Every daemon reports the same figures for a database, so `max without (instance)` alerts once.
groups:
  - name: pgaq
    rules:
      # It fires for each database that had a daemon within the last week and has none, and for no
      # database in particular if there was no daemon at all. Silence it for one that you retire.
      - alert: PgaqDaemonDown
        expr: >-
          (max without (instance) (last_over_time(pgaq_up[1w])) unless max without (instance) (pgaq_up))
          or absent_over_time(pgaq_up[1w])
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No pgaq daemon answers for {{ or $labels.database "any database" }}, so routes, schedules and housekeeping may have stopped.

      - alert: PgaqDatabaseUnreadable
        expr: pgaq_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The daemon cannot read {{ $labels.database }}.

      - alert: PgaqBacklogOld
        expr: max without (instance) (pgaq_queue_oldest_ready_age_seconds{kind!="exception"}) > 900
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A message of {{ $labels.queue }} has waited for {{ $value | humanizeDuration }}.

      - alert: PgaqDeadLetters
        expr: max without (instance) (pgaq_queue_dead_letters) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.queue }} has {{ $value }} dead letters."

      - alert: PgaqRouteFailing
        expr: max without (instance) (pgaq_route_state{state="failing"}) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The route {{ $labels.route }} of {{ $labels.queue }} is failing.

      - alert: PgaqRouteDiverged
        expr: max without (instance) (pgaq_route_state{state="diverged"}) == 1
        labels: { severity: critical }
        annotations:
          summary: The route {{ $labels.route }} of {{ $labels.queue }} has stopped until it is resynced.

      - alert: PgaqRouteLagging
        expr: max without (instance) (pgaq_route_lag_seconds > 900 and ignoring (state) pgaq_route_state{state="running"} == 1)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The route {{ $labels.route }} of {{ $labels.queue }} is {{ $value | humanizeDuration }} behind.

      - alert: PgaqRingNearlyFull
        expr: max without (instance) (pgaq_ring_unread / ignoring (consumer) group_left pgaq_ring_capacity) > 0.8
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The ring {{ $labels.queue }} is {{ $value | humanizePercentage }} full.

      - alert: PgaqBlocked
        expr: max without (instance) (pgaq_findings{finding=~"tables_locked|ring_reader_held|messages_failing|route_rejecting|schedule_failing|callback_failing"}) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Messages cannot move in {{ $labels.database }}; pgaq doctor finds {{ $labels.finding }}.

      - alert: PgaqNeedsDoctor
        expr: max without (instance) (pgaq_findings{finding=~"vacuum_held_back|ring_on_alternate|queue_stopped|.*_off"}) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: pgaq doctor finds {{ $labels.finding }} in {{ $labels.database }}.
