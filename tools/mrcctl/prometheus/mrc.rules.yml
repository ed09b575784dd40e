# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Prometheus rules for the metrics of "mrcctl stats --prometheus". Ratios are judged only on a
# device or plane that sends 100 data packets a second or more.
groups:
  - name: mrc
    rules:
      - record: mrc_plane:sent:rate5m
        expr: rate(mrc_plane_sent_total[5m])
      - record: mrc_plane:share:rate5m
        expr: >-
          mrc_plane:sent:rate5m
          / ignoring (plane) group_left sum without (plane) (mrc_plane:sent:rate5m)
      - record: mrc_plane:rtt_seconds:rate5m
        expr: rate(mrc_plane_rtt_seconds_sum[5m]) / (rate(mrc_plane_rtt_seconds_count[5m]) > 0)

      - alert: MrcPlaneDown
        expr: mrc_plane_up == 0 and mrc_plane_denied == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Plane {{ $labels.plane }} of {{ $labels.dev }} is down"

      - alert: MrcDeviceDown
        expr: sum without (plane) (mrc_plane_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.dev }} has no plane that is up"

      # A trim is congestion, and no fault of a link.
      - alert: MrcPlaneLosesPackets
        expr: >-
          (rate(mrc_plane_resent_total[5m]) - rate(mrc_plane_trimmed_total[5m]))
          / (mrc_plane:sent:rate5m >= 100) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Plane {{ $labels.plane }} of {{ $labels.dev }} loses over 1%; run mrcctl map"

      - alert: MrcPlaneHasBadPaths
        expr: mrc_plane_bad_evs > 0 and mrc_plane:sent:rate5m >= 100
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "QPs avoid paths on plane {{ $labels.plane }} of {{ $labels.dev }}; run mrcctl map"

      # The driver sends less on a plane that queues or loses. Drop this rule if the planes differ
      # by design.
      - alert: MrcPlaneCarriesLittle
        expr: >-
          (mrc_plane:sent:rate5m and mrc_plane_up == 1)
          < ignoring (plane) group_left () (max without (plane) (mrc_plane:sent:rate5m) >= 100) * 0.6
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Plane {{ $labels.plane }} of {{ $labels.dev }} carries less than the others; run mrcctl map"

      - alert: MrcPlaneIsSlow
        expr: >-
          (mrc_plane:rtt_seconds:rate5m and mrc_plane:sent:rate5m >= 100)
          > ignoring (plane) group_left 3 * min without (plane) (mrc_plane:rtt_seconds:rate5m)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Plane {{ $labels.plane }} of {{ $labels.dev }} has three times the RTT of another"

      - alert: MrcPlaneIsCongested
        expr: rate(mrc_plane_trimmed_total[5m]) / (mrc_plane:sent:rate5m >= 100) > 0.05
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "Switches trim over 5% of what {{ $labels.dev }} sends on plane {{ $labels.plane }}"

      - alert: MrcQpsFail
        expr: increase(mrc_qp_errors_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "QPs of {{ $labels.dev }} have failed"
