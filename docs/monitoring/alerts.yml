# Alerts for Prometheus. They expect the scrape job to be named `tally`.
groups:
  - name: tally
    rules:
      - alert: TallyDown
        expr: up{job="tally"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Prometheus cannot scrape Tally at {{ $labels.instance }}."
      - alert: TallyJobsHaveNoWorker
        expr: tally_demand_slots > 0 and tally_demand_workers == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "No worker can take the jobs for {{ $labels.ability }} {{ $labels.system }} {{ $labels.features }}."
      - alert: TallyJobsWaitLong
        expr: tally_demand_wait_seconds > 3600 and tally_demand_workers > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A job for {{ $labels.ability }} {{ $labels.system }} {{ $labels.features }} has waited for over an hour."
      - alert: TallyWorkerOut
        expr: tally_worker_state{state=~"offline|benched|low_disk"} == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "The worker {{ $labels.worker }} is {{ $labels.state }}."
      - alert: TallyWorkerLosesAttempts
        expr: sum by (worker) (increase(tally_worker_attempts_total{outcome=~"lost|stalled|worker_fault"}[1h])) > 10
        labels: { severity: warning }
        annotations:
          summary: "The worker {{ $labels.worker }} keeps losing attempts."
      - alert: TallyUpstreamFailing
        expr: tally_upstream_up == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The upstream {{ $labels.upstream }} is failing."
      - alert: TallyDiskNearlyFull
        expr: tally_cache_disk_free_bytes < 1.5 * tally_cache_disk_floor_bytes
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: "The service's disk will soon refuse uploads."
      - alert: TallyCommitsSlow
        expr: histogram_quantile(0.9, rate(tally_commit_seconds_bucket[10m])) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The database is slow to commit."
      - alert: TallyBranchFailing
        expr: tally_branch_failing == 1
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.project }}/{{ $labels.task }} fails on {{ $labels.branch }}."
      - alert: TallyForgeUnreachable
        expr: tally_forge_up == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Statuses are not reaching {{ $labels.forge }}."
      - alert: TallyRepositoryUnreadable
        expr: tally_repository_up == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.project }}/{{ $labels.task }} cannot read its repository."
