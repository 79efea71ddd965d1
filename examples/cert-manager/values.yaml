crds:
  enabled: true

# A new controller waits for the old one's Lease. cert-manager's own times
# are 60s, 40s and 15s, which would make the story several minutes longer.
global:
  leaderElection:
    leaseDuration: 15s
    renewDeadline: 10s
    retryPeriod: 1s
