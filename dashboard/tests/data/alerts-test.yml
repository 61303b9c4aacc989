# SPDX-License-Identifier: MIT
# For `promtool test rules`. Device b is healthy, and its own page tries to raise an alert.
rule_files: [utiles-alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: utiles_fleet_fault_raised_timestamp_seconds{job="utiles-dashboard",function="leak",exe="/bin/x",tile="key",access="read",state="open"}
        values: _x10 600x80
      - series: utiles_device_thrashing_processes{job="utiles-dashboard",device_name="a"}
        values: 0x9 2x30 0x50
      - series: utiles_device_thrashing_processes{job="utiles-dashboard",device_name="b"}
        values: 0x30 1x4 0x50
      - series: utiles_device_last_loss_timestamp_seconds{job="utiles-dashboard",device_name="a"}
        values: 0x9 600x80
      - series: utiles_device_last_loss_timestamp_seconds{job="utiles-dashboard",device_name="b"}
        values: 0x90
      - series: utiles_device_silent{job="utiles-dashboard",device_name="a"}
        values: 0x9 1x35 0x50
      - series: utiles_device_silent{job="utiles-devices",device_name="b"}
        values: 1x90
      - series: utiles_device_not_enforcing{job="utiles-dashboard",device_name="a"}
        values: 0x9 1x35 0x50
      - series: utiles_device_drifting_policies{job="utiles-dashboard",device_name="a"}
        values: 0x9 1x35 0x50
      - series: utiles_device_unprotected_program{job="utiles-dashboard",device_name="a",program="/bin/x",cause="Why.",cure="How."}
        values: _x10 1x35 stale
      - series: utiles_fleet_rollouts{job="utiles-dashboard",state="halted"}
        values: 0x19 1x25 0x50
      - series: up{job="utiles-dashboard",instance="host"}
        values: 1x9 0x35 1x50
    promql_expr_test:
      - {expr: ALERTS, eval_time: 5m, exp_samples: []}
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples: [{labels: "{}", value: 2}]
      - {expr: ALERTS, eval_time: 80m, exp_samples: []}
    alert_rule_test:
      - alertname: UtilesRolloutHalted
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: utiles-dashboard, state: halted}
            exp_annotations: {summary: A rollout has halted}
      - alertname: UtilesNewFault
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: utiles-dashboard, function: leak, exe: /bin/x, tile: key, access: read, state: open}
            exp_annotations: {summary: "leak in /bin/x touched the tile key (read, open)"}
      - alertname: UtilesThrashing
        eval_time: 35m
        exp_alerts:
          - exp_labels: &warning {severity: warning, job: utiles-dashboard, device_name: a}
            exp_annotations: {summary: A process on a is thrashing the domain cache}
      - alertname: UtilesEventsLost
        eval_time: 10m
        exp_alerts:
          - exp_labels: *warning
            exp_annotations: {summary: "a has lost events, or has a gap in them"}
      - alertname: UtilesDeviceSilent
        eval_time: 15m
        exp_alerts:
          - exp_labels: *warning
            exp_annotations: {summary: a has stopped reporting}
      - alertname: UtilesNotEnforcing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: utiles-dashboard, device_name: a}
            exp_annotations: {summary: a is not enforcing its policies}
      - alertname: UtilesProgramUnprotected
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: utiles-dashboard, device_name: a, program: /bin/x, cause: Why., cure: How.}
            exp_annotations: {summary: /bin/x is not protected on a, description: Why. How.}
      - alertname: UtilesPolicyDrift
        eval_time: 40m
        exp_alerts:
          - exp_labels: *warning
            exp_annotations: {summary: a has a policy unlike the rest of the fleet}
      - alertname: UtilesDashboardDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: utiles-dashboard, instance: host}
            exp_annotations: {summary: Prometheus cannot scrape the dashboard at host}
