package check

// These are about a chart as a whole.
var (
	StaleDependency = Check{
		Name:    "stale-dependency",
		Summary: "A chart's `charts/` has another version of a sub-chart than its `Chart.yaml` asks for.",
		Doc:     "Helm checks only that one of that name is there, and deploys it.",
	}
	VersionSkipped = Check{
		Name:     "version-skipped",
		Summary:  "An upgrade skips a version that the operator's project requires.",
		Doc:      "Longhorn goes one minor version at a time.",
		Override: "The upgrade goes ahead.",
	}
	SubchartOn = Check{
		Name:     "subchart-on",
		Summary:  "`--reuse-values` switches on a sub-chart that is off by default.",
		Doc:      "The flag puts the old chart's defaults in place of the new one's. They lack the sub-chart's condition, and Helm takes a missing condition for true.",
		Override: "The sub-chart is installed.",
	}
)
