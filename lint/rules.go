//go:build ruleguard

// Package lint has the rules that gocritic's ruleguard applies to all the modules.
package lint

import "github.com/quasilyte/go-ruleguard/dsl"

func parallelAssignment(m dsl.Matcher) {
	m.Match(`$a, $b = $x, $y`).Where(m["a"].Text != m["y"].Text || m["b"].Text != m["x"].Text).Report("assign one thing in a statement")
	m.Match(`$_, $_, $_, $*_ = $_, $_, $*_`, `$_, $_, $*_ := $_, $_, $*_`).Report("assign one thing in a statement")
}

func effectInHeader(m dsl.Matcher) {
	m.Match(`$*_ = $*_`, `$_ += $_`, `$_ -= $_`, `$_++`, `$_--`).
		Where(m["$$"].Node.Parent().Is("IfStmt") || m["$$"].Node.Parent().Is("SwitchStmt")).
		Report("a header only declares; assign on a line before it")
	m.Match(`if $_($*_); $_ { $*_ }`, `if $_($*_); $_ { $*_ } else { $*_ }`, `switch $_($*_); { $*_ }`, `switch $_($*_); $_ { $*_ }`).
		Report("a header only declares; call on a line before it")
}
