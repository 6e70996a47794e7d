# Alerts on tidyscope's metrics. List this file under rule_files in prometheus.yml.
groups:
  - name: tidyscope
    rules:
      # A cache that is filling looks like a leak for a while, so this waits. A killed process leaves
      # its file behind, so old figures do not count.
      - alert: TensorLeak
        expr: >
          tidyscope_finding_bytes{kind=~"leak|kernel-leak|growth"}
          and on (instance, id) (time() - tidyscope_updated_timestamp_seconds < 900)
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.program }}: {{ $labels.kind }} of {{ $value | humanize1024 }}B at {{ $labels.site }}"

      - alert: TensorMemoryRunningOut
        expr: >
          tidyscope_finding_time_to_oom_seconds{severity!="note"} < 4 * 3600
          and on (instance, id) (time() - tidyscope_updated_timestamp_seconds < 900)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.program }}: {{ $labels.device }} runs out in {{ $value | humanizeDuration }}, because of {{ $labels.site }}"

      - alert: TensorEvidenceIncomplete
        expr: >
          tidyscope_evidence_complete == 0
          and on (instance, id) (time() - tidyscope_updated_timestamp_seconds < 900)
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.program }}: tidyscope has lost evidence, so a leak may go unseen"
