# SPDX-License-Identifier: MIT
# Every rule names the dashboard's job, because a device can put any metric on its own page.
groups:
  - name: utiles
    rules:
      - alert: UtilesNewFault
        expr: time() - utiles_fleet_fault_raised_timestamp_seconds{job="utiles-dashboard"} < 3600
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.function }} in {{ $labels.exe }} touched the tile {{ $labels.tile }}
            ({{ $labels.access }}, {{ $labels.state }})

      - alert: UtilesThrashing
        expr: utiles_device_thrashing_processes{job="utiles-dashboard"} > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A process on {{ $labels.device_name }} is thrashing the domain cache

      # A time, and not a counter's increase, so that a device's very first report can raise it.
      - alert: UtilesEventsLost
        expr: >-
          utiles_device_last_loss_timestamp_seconds{job="utiles-dashboard"} > 0 > time() - 3600
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device_name }} has lost events, or has a gap in them"

      - alert: UtilesDeviceSilent
        expr: utiles_device_silent{job="utiles-dashboard"} == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device_name }} has stopped reporting"

      - alert: UtilesNotEnforcing
        expr: utiles_device_not_enforcing{job="utiles-dashboard"} == 1
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device_name }} is not enforcing its policies"

      - alert: UtilesProgramUnprotected
        expr: utiles_device_unprotected_program{job="utiles-dashboard"} == 1
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.program }} is not protected on {{ $labels.device_name }}"
          description: "{{ $labels.cause }} {{ $labels.cure }}"

      - alert: UtilesPolicyDrift
        expr: utiles_device_drifting_policies{job="utiles-dashboard"} > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device_name }} has a policy unlike the rest of the fleet"

      - alert: UtilesRolloutHalted
        expr: utiles_fleet_rollouts{job="utiles-dashboard",state="halted"} > 0
        labels:
          severity: critical
        annotations:
          summary: A rollout has halted

      # Without it, every rule above is quiet.
      - alert: UtilesDashboardDown
        expr: up{job="utiles-dashboard"} == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Prometheus cannot scrape the dashboard at {{ $labels.instance }}
