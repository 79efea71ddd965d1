//go:build ruleguard

package certmanager

import _ "github.com/quasilyte/go-ruleguard/dsl" // for ../lint/rules.go, which the linter compiles in this module
