# For `promtool test rules`. The farm is well for an hour, and then all goes wrong.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: 'up{job="tally",instance="farm"}'
        values: 1+0x60 0+0x60
      - series: 'tally_demand_slots{ability="builds",system="aarch64-darwin",features=""}'
        values: 0+0x60 4+0x60
      - series: 'tally_demand_workers{ability="builds",system="aarch64-darwin",features=""}'
        values: 0+0x60 0+0x60
      - series: 'tally_demand_wait_seconds{ability="builds",system="aarch64-darwin",features=""}'
        values: 0+0x60 4000+0x60
      - series: 'tally_demand_slots{ability="commands"}'
        values: 9+0x60 9+0x60
      - series: 'tally_demand_workers{ability="commands"}'
        values: 2+0x60 2+0x60
      - series: 'tally_demand_wait_seconds{ability="commands"}'
        values: 60+0x60 4000+0x60
      - series: 'tally_worker_state{worker="w",state="paused"}'
        values: 1+0x60 0+0x60
      - series: 'tally_worker_state{worker="w",state="offline"}'
        values: 0+0x60 1+0x60
      - series: 'tally_worker_attempts_total{worker="w",outcome="failed"}'
        values: 0+5x60 300+5x60
      - series: 'tally_worker_attempts_total{worker="w",outcome="lost"}'
        values: 0+0x60 0+1x60
      - series: 'tally_upstream_up{upstream="u"}'
        values: 1+0x60 0+0x60
      - series: 'tally_cache_disk_floor_bytes'
        values: 100+0x60 100+0x60
      - series: 'tally_cache_disk_free_bytes'
        values: 200+0x60 140+0x60
      - series: 'tally_commit_seconds_bucket{le="0.1"}'
        values: 0+60x60 3600+0x60
      - series: 'tally_commit_seconds_bucket{le="2"}'
        values: 0+60x60 3600+60x60
      - series: 'tally_commit_seconds_bucket{le="+Inf"}'
        values: 0+60x60 3600+60x60
      - series: 'tally_branch_failing{project="web",task="ci",branch="main"}'
        values: 0+0x60 1+0x60
      - series: 'tally_forge_up{forge="git"}'
        values: 1+0x60 0+0x60
      - series: 'tally_repository_up{project="web",task="ci"}'
        values: 1+0x60 0+0x60
    promql_expr_test:
      - expr: ALERTS
        eval_time: 60m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 100m
        exp_samples:
          - { labels: '{alertname="TallyDown"}', value: 1 }
          - { labels: '{alertname="TallyJobsHaveNoWorker"}', value: 1 }
          - { labels: '{alertname="TallyJobsWaitLong"}', value: 1 }
          - { labels: '{alertname="TallyWorkerOut"}', value: 1 }
          - { labels: '{alertname="TallyWorkerLosesAttempts"}', value: 1 }
          - { labels: '{alertname="TallyUpstreamFailing"}', value: 1 }
          - { labels: '{alertname="TallyDiskNearlyFull"}', value: 1 }
          - { labels: '{alertname="TallyCommitsSlow"}', value: 1 }
          - { labels: '{alertname="TallyBranchFailing"}', value: 1 }
          - { labels: '{alertname="TallyForgeUnreachable"}', value: 1 }
          - { labels: '{alertname="TallyRepositoryUnreadable"}', value: 1 }
    alert_rule_test:
      - alertname: TallyWorkerOut
        eval_time: 70m
        exp_alerts: []
      - alertname: TallyWorkerOut
        eval_time: 80m
        exp_alerts:
          - exp_labels: { worker: w, state: offline, severity: warning }
            exp_annotations: { summary: The worker w is offline. }
