# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# For "promtool test rules". Each device but the healthy and the idle one has one trouble, on plane
# 2, and these must be all the alerts that fire.
rule_files: [../prometheus/mrc.rules.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'mrc_plane_up{dev="healthy", plane="1"}', values: 1x30}
      - {series: 'mrc_plane_up{dev="healthy", plane="2"}', values: 1x30}
      - {series: 'mrc_plane_sent_total{dev="healthy", plane="1"}', values: 0+60000x30}
      - {series: 'mrc_plane_sent_total{dev="healthy", plane="2"}', values: 0+55000x30}
      - {series: 'mrc_plane_resent_total{dev="healthy", plane="1"}', values: 0+60x30}
      - {series: 'mrc_plane_resent_total{dev="healthy", plane="2"}', values: 0+900x30}
      - {series: 'mrc_plane_trimmed_total{dev="healthy", plane="1"}', values: 0x30}
      - {series: 'mrc_plane_trimmed_total{dev="healthy", plane="2"}', values: 0+800x30}
      - {series: 'mrc_plane_bad_evs{dev="healthy", plane="1"}', values: 0x30}
      - {series: 'mrc_plane_bad_evs{dev="healthy", plane="2"}', values: 0x25 1x4}
      - {series: 'mrc_plane_rtt_seconds_sum{dev="healthy", plane="1"}', values: 0+1x30}
      - {series: 'mrc_plane_rtt_seconds_sum{dev="healthy", plane="2"}', values: 0+2x30}
      - {series: 'mrc_plane_rtt_seconds_count{dev="healthy", plane="1"}', values: 0+60000x30}
      - {series: 'mrc_plane_rtt_seconds_count{dev="healthy", plane="2"}', values: 0+60000x30}
      - {series: 'mrc_plane_up{dev="idle", plane="1"}', values: 1x30}
      - {series: 'mrc_plane_up{dev="idle", plane="2"}', values: 1x30}
      - {series: 'mrc_plane_sent_total{dev="idle", plane="1"}', values: 0+60x30}
      - {series: 'mrc_plane_sent_total{dev="idle", plane="2"}', values: 0+6x30}
      - {series: 'mrc_plane_resent_total{dev="idle", plane="1"}', values: 0x30}
      - {series: 'mrc_plane_resent_total{dev="idle", plane="2"}', values: 0+3x30}
      - {series: 'mrc_plane_trimmed_total{dev="idle", plane="1"}', values: 0x30}
      - {series: 'mrc_plane_trimmed_total{dev="idle", plane="2"}', values: 0+1x30}
      - {series: 'mrc_plane_bad_evs{dev="idle", plane="1"}', values: 0x30}
      - {series: 'mrc_plane_bad_evs{dev="idle", plane="2"}', values: 4x30}
      - {series: 'mrc_plane_up{dev="down", plane="1"}', values: 1x30}
      - {series: 'mrc_plane_up{dev="down", plane="2"}', values: 0x30}
      - {series: 'mrc_plane_denied{dev="down", plane="1"}', values: 0x30}
      - {series: 'mrc_plane_denied{dev="down", plane="2"}', values: 0x30}
      - {series: 'mrc_plane_sent_total{dev="down", plane="1"}', values: 0+60000x30}
      - {series: 'mrc_plane_sent_total{dev="down", plane="2"}', values: 0x30}
      - {series: 'mrc_plane_up{dev="denied", plane="1"}', values: 0x30}
      - {series: 'mrc_plane_up{dev="denied", plane="2"}', values: 0x30}
      - {series: 'mrc_plane_denied{dev="denied", plane="1"}', values: 1x30}
      - {series: 'mrc_plane_denied{dev="denied", plane="2"}', values: 1x30}
      - {series: 'mrc_plane_sent_total{dev="lossy", plane="2"}', values: 0+60000x30}
      - {series: 'mrc_plane_resent_total{dev="lossy", plane="2"}', values: 0+1200x30}
      - {series: 'mrc_plane_trimmed_total{dev="lossy", plane="2"}', values: 0x30}
      - {series: 'mrc_plane_sent_total{dev="bad", plane="2"}', values: 0+60000x30}
      - {series: 'mrc_plane_bad_evs{dev="bad", plane="2"}', values: 3x30}
      - {series: 'mrc_plane_up{dev="starved", plane="1"}', values: 1x30}
      - {series: 'mrc_plane_up{dev="starved", plane="2"}', values: 1x30}
      - {series: 'mrc_plane_sent_total{dev="starved", plane="1"}', values: 0+60000x30}
      - {series: 'mrc_plane_sent_total{dev="starved", plane="2"}', values: 0+15000x30}
      - {series: 'mrc_plane_sent_total{dev="slow", plane="1"}', values: 0+60000x30}
      - {series: 'mrc_plane_sent_total{dev="slow", plane="2"}', values: 0+60000x30}
      - {series: 'mrc_plane_rtt_seconds_sum{dev="slow", plane="1"}', values: 0+1x30}
      - {series: 'mrc_plane_rtt_seconds_sum{dev="slow", plane="2"}', values: 0+4x30}
      - {series: 'mrc_plane_rtt_seconds_count{dev="slow", plane="1"}', values: 0+60000x30}
      - {series: 'mrc_plane_rtt_seconds_count{dev="slow", plane="2"}', values: 0+60000x30}
      - {series: 'mrc_plane_sent_total{dev="congested", plane="2"}', values: 0+60000x30}
      - {series: 'mrc_plane_resent_total{dev="congested", plane="2"}', values: 0+6000x30}
      - {series: 'mrc_plane_trimmed_total{dev="congested", plane="2"}', values: 0+6000x30}
      - {series: 'mrc_qp_errors_total{dev="healthy"}', values: 2x30}
      - {series: 'mrc_qp_errors_total{dev="failing"}', values: 0x25 1x4}
    promql_expr_test:
      - expr: count by (alertname, dev, plane) (ALERTS{alertstate="firing"})
        eval_time: 29m
        exp_samples:
          - {labels: '{alertname="MrcPlaneDown", dev="down", plane="2"}', value: 1}
          - {labels: '{alertname="MrcDeviceDown", dev="denied"}', value: 1}
          - {labels: '{alertname="MrcPlaneLosesPackets", dev="lossy", plane="2"}', value: 1}
          - {labels: '{alertname="MrcPlaneHasBadPaths", dev="bad", plane="2"}', value: 1}
          - {labels: '{alertname="MrcPlaneCarriesLittle", dev="starved", plane="2"}', value: 1}
          - {labels: '{alertname="MrcPlaneIsSlow", dev="slow", plane="2"}', value: 1}
          - {labels: '{alertname="MrcPlaneIsCongested", dev="congested", plane="2"}', value: 1}
          - {labels: '{alertname="MrcQpsFail", dev="failing"}', value: 1}
      - expr: round(mrc_plane:share:rate5m{dev="starved", plane="2"} * 100)
        eval_time: 29m
        exp_samples:
          - {labels: '{dev="starved", plane="2"}', value: 20}
    alert_rule_test:
      - alertname: MrcPlaneDown
        eval_time: 1m
      - alertname: MrcPlaneDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, dev: down, plane: "2"}
            exp_annotations: {summary: Plane 2 of down is down}
