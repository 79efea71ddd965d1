package check

// Where backups go.
var (
	Backup = Check{
		Name:    "backup",
		Summary: "What a run backs up before it changes anything, and where backups are kept.",
		Doc:     "Commands that deploy keep them in Secrets beside the release's records, until `refit backups --delete`. A purge, `migrate`, `restore` and `doctor --fix` write a file. An uninstall names those that it leaves, and `refit doctor` gives their size. A purge with `--no-backup` warns.",
	}
	BackupRefused = Check{
		Name:    "backup-refused",
		Summary: "The run needs a backup, and the cluster cannot keep it.",
		Doc:     "It would pass 16 MiB or a quota of Secrets, its namespace does not exist, or the server refuses the Secret. `--backup FILE` writes it to this machine instead.",
	}
	Unsaved = Check{
		Name:     "unsaved",
		Summary:  "A CRD's objects would be hurt or purged, and cannot all be backed up.",
		Doc:      "Either they cannot be read, and `--allow unreadable` skips only their check, or they keep arriving during a purge. The run then stops before it changes the CRD. A purge gives up after nine listings in a row with a new object.",
		Override: "The CRD is changed or purged without a backup of those objects. All else is still backed up.",
	}
	MixedClusters = Check{
		Name:     "mixed-clusters",
		Summary:  "The backups of one restore were made of different clusters.",
		Doc:      "A backup names its cluster by the UID of the namespace `kube-system` or, where that may not be read, by the API server's address. Restoring one cluster's backups into another is fine.",
		Override: "All are restored, and of each object the newest copy counts.",
	}
	UndoLeft = Check{
		Name:    "undo-left",
		Summary: "Undo Secrets are left of a run that is over.",
		Doc:     "They hold earlier states of the release's objects, its Secrets included. Helm's own rollback or uninstall after a killed run leaves them. refit's next run on the release deletes them, and so does `refit doctor --fix`.",
	}
)

// BackupFile is the option that sends a backup to this machine.
var BackupFile = Option("backup", "FILE")
