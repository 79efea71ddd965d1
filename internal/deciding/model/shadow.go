package model

// Shadows reports whether kubectl takes a resource name without a group for one
// custom kind rather than another. It takes the first that discovery lists: by
// group or, before aggregated discovery, by the APIService's name.
func (c *Catalog) Shadows(one, other Kind) bool {
	if one.Resource != other.Resource || one.Group == other.Group || len(one.Versions) == 0 || len(other.Versions) == 0 {
		return false
	}
	if c.Minor() < 27 {
		return one.Versions[0]+"."+one.Group < other.Versions[0]+"."+other.Group
	}
	return one.Group < other.Group
}
