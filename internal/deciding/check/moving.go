package check

// What a move would leave behind.
var (
	ContentsLost = Check{
		Name:     "contents-lost",
		Summary:  "A move or a rename would lose what a controller or a person wrote into one of the release's Secrets or ConfigMaps.",
		Doc:      "A move carries such keys over to the object that takes the old one's place. It blocks if there is none, or if that is immutable or has another value for the key. A certificate for one of the old Services is left behind with a warning, since it is not valid for the new one. An object counts as renamed if one goes, one comes, and their names end in the same word. Keys are carried as the plan saw them; later ones are in the backup.",
		Override: "The old object is backed up, and deleted with those keys.",
	}
	ResourcesLeft = Check{
		Name:    "resources-left",
		Summary: "Custom resources, or something that they name, stay behind in the namespace that an operator leaves.",
		Doc:     "refit deletes none of them. An operator that watches only its own namespace no longer sees them. cert-manager looks there for a ServiceAccount that a ClusterIssuer names, and Vault knows that account by its namespace, so a copy would not do.",
	}
	SecretElsewhere = Check{
		Name:     "secret-elsewhere",
		Summary:  "An operator is installed where it will not find a Secret that its objects name, and another namespace has one of that name.",
		Doc:      "refit copies the Secrets of cert-manager's ClusterIssuers if the CRDs say in which namespace it ran before. Otherwise it does not guess, since anybody can give a Secret that name.",
		Override: "The operator starts without the Secret. A CA issuer then fails, and an ACME issuer registers a new account.",
	}
)
