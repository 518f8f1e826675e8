# A GitLab CI job for a runner that has navc and the traces. The cache carries the history from one
# pipeline to the next, and a regression fails the job. On a login node, add --slurm --wait.
scaling:
  resource_group: scaling
  script:
    - navc study study.json -o report --history history/solver.json --history-gate 5 --tag "$CI_COMMIT_SHORT_SHA"
  cache:
    key: scaling-history
    when: always
    paths: [history/]
  artifacts:
    when: always
    paths: [report/]
    reports:
      junit: report/gate.xml
