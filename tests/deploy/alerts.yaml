# For `promtool test rules`, beside the rules that everything.yaml renders.
rule_files: [rules.json]
evaluation_interval: 1m
tests:
  - name: a busy farm with a long queue and a few errors raises nothing
    interval: 1m
    input_series:
      - { series: 'evalfarm_scheduler_leading{job="evalfarm/evalfarm", pod="a"}', values: 1x60 }
      - { series: 'evalfarm_scheduler_leading{job="evalfarm/evalfarm", pod="b"}', values: 0x60 }
      - { series: 'evalfarm_attempts_waiting{job="evalfarm/evalfarm"}', values: 9000x60 }
      - { series: 'evalfarm_worker_slots_in_use{job="evalfarm/evalfarm"}', values: 8x60 }
      - { series: 'evalfarm_queue_depth{job="evalfarm/evalfarm", queue="captures"}', values: 12x60 }
      - { series: 'evalfarm_queue_consumers{job="evalfarm/evalfarm", queue="captures"}', values: 1x60 }
      - { series: 'evalfarm_captures_total{job="evalfarm/evalfarm", result="saved"}', values: 0+20x60 }
      - { series: 'evalfarm_attempts_total{job="evalfarm/evalfarm", outcome="fail"}', values: 0+20x60 }
      - { series: 'evalfarm_attempts_total{job="evalfarm/evalfarm", outcome="error"}', values: 0+1x60 }
      - { series: 'evalfarm_project_regressed{job="evalfarm/evalfarm", project="shop"}', values: 0x60 }
      - { series: 'evalfarm_project_regressed{job="another/farm", project="shop"}', values: 1x60 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 50m, exp_samples: [] }

  - name: no scheduler leads, then one does, then none is left
    interval: 1m
    input_series:
      - { series: 'evalfarm_scheduler_leading{job="evalfarm/evalfarm"}', values: 0x9 1x9 stale }
    alert_rule_test:
      - { alertname: EvalfarmNoScheduler, eval_time: 4m }
      - alertname: EvalfarmNoScheduler
        eval_time: 6m
        exp_alerts: &leaderless
          - exp_labels: { job: evalfarm/evalfarm, severity: critical }
            exp_annotations:
              summary: No scheduler of evalfarm/evalfarm is dispatching. Check the scheduler's pods, Redis and the store.
      - { alertname: EvalfarmNoScheduler, eval_time: 15m }
      - { alertname: EvalfarmNoScheduler, eval_time: 30m, exp_alerts: *leaderless }

  - name: attempts wait with no worker, then with an idle one, until it takes some
    interval: 1m
    input_series:
      - { series: 'evalfarm_attempts_waiting{job="evalfarm/evalfarm"}', values: 4x14 0x25 }
      - { series: 'evalfarm_queue_depth{job="evalfarm/evalfarm", queue="attempts"}', values: 0x14 4x25 }
      - { series: 'evalfarm_worker_slots_in_use{job="evalfarm/evalfarm"}', values: _x15 0x14 2x10 }
    alert_rule_test:
      - { alertname: EvalfarmQueueStalled, eval_time: 9m }
      - alertname: EvalfarmQueueStalled
        eval_time: 12m
        exp_alerts: &stalled
          - exp_labels: { job: evalfarm/evalfarm, severity: critical, queue: attempts }
            exp_annotations:
              summary: Attempts wait on evalfarm/evalfarm, and no worker runs any. Check the workers' pods and logs.
      - { alertname: EvalfarmQueueStalled, eval_time: 25m, exp_alerts: *stalled }
      - { alertname: EvalfarmQueueStalled, eval_time: 35m }

  - name: the last capture node goes, and captures pile up
    interval: 1m
    input_series:
      - { series: 'evalfarm_queue_consumers{job="evalfarm/evalfarm", queue="captures"}', values: 1x9 0x30 }
      - { series: 'evalfarm_queue_depth{job="evalfarm/evalfarm", queue="captures"}', values: 3x40 }
      - { series: 'evalfarm_captures_total{job="evalfarm/evalfarm", result="saved"}', values: 0+5x9 stale }
    alert_rule_test:
      - { alertname: EvalfarmNoCaptureNode, eval_time: 13m }
      - alertname: EvalfarmNoCaptureNode
        eval_time: 16m
        exp_alerts:
          - exp_labels: { job: evalfarm/evalfarm, severity: critical }
            exp_annotations:
              summary: evalfarm/evalfarm has no capture node, so every capture waits. Check their pods and logs.
      - { alertname: EvalfarmQueueStalled, eval_time: 16m }
      - alertname: EvalfarmQueueStalled
        eval_time: 30m
        exp_alerts:
          - exp_labels: { job: evalfarm/evalfarm, severity: critical, queue: captures }
            exp_annotations:
              summary: Captures wait on evalfarm/evalfarm, and none ends. Check the capture nodes' pods and logs.

  - name: two errors raise nothing, and a steady fifth does, however many attempts are cancelled
    interval: 1m
    input_series:
      - { series: 'evalfarm_attempts_total{job="evalfarm/evalfarm", outcome="error"}', values: 0x9 2x29 2+1x30 }
      - { series: 'evalfarm_attempts_total{job="evalfarm/evalfarm", outcome="pass"}', values: 0x39 0+4x30 }
      - { series: 'evalfarm_attempts_total{job="evalfarm/evalfarm", outcome="cancelled"}', values: 0+99x70 }
    alert_rule_test:
      - { alertname: EvalfarmErrorRate, eval_time: 30m }
      - alertname: EvalfarmErrorRate
        eval_time: 60m
        exp_alerts:
          - exp_labels: { job: evalfarm/evalfarm, severity: warning }
            exp_annotations:
              summary: Over a tenth of the attempts on evalfarm/evalfarm end in errors. The health dashboard shows the causes.

  - name: a regression is raised once though two schedulers tell of it, until a later run is clean
    interval: 1m
    input_series:
      - series: evalfarm_project_regressed{job="evalfarm/evalfarm", project="shop", profile="nightly", pod="a"}
        values: 1x9 0x10
      - series: evalfarm_project_regressed{job="evalfarm/evalfarm", project="shop", profile="nightly", pod="b"}
        values: 1x9 0x10
    alert_rule_test:
      - alertname: EvalfarmRegression
        eval_time: 1m
        exp_alerts:
          - exp_labels: { job: evalfarm/evalfarm, project: shop, profile: nightly, severity: warning }
            exp_annotations: { summary: The latest run of shop regressed. Open it in the studio. }
      - { alertname: EvalfarmRegression, eval_time: 15m }

  - name: a sweep is missed after its own number of hours, whatever other profiles run
    interval: 5m
    input_series:
      - series: evalfarm_project_finished_timestamp_seconds{job="evalfarm/evalfarm", project="shop", profile="nightly"}
        values: 0x400
      - series: evalfarm_project_finished_timestamp_seconds{job="evalfarm/evalfarm", project="shop"}
        values: 0+300x400
      - series: evalfarm_project_finished_timestamp_seconds{job="evalfarm/evalfarm", project="Bob's \"café\""}
        values: 0x400
    alert_rule_test:
      - { alertname: EvalfarmSweepMissed, eval_time: 29h }
      - alertname: EvalfarmSweepMissed
        eval_time: 31h
        exp_alerts:
          - exp_labels: { job: evalfarm/evalfarm, sweep: nightly, severity: warning }
            exp_annotations:
              summary: The sweep nightly has not completed for 30 hours. Read the log of its last Job.

  - name: a sweep that never ran is missed too, unless it is suspended
    alert_rule_test:
      - { alertname: EvalfarmSweepMissed, eval_time: 29h }
      - alertname: EvalfarmSweepMissed
        eval_time: 31h
        exp_alerts:
          - exp_labels: { job: evalfarm/evalfarm, project: shop, profile: nightly, sweep: nightly, severity: warning }
            exp_annotations: { summary: "The sweep nightly has never completed. Has its project been pushed?" }
